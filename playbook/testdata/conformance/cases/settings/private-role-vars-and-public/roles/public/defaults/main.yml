d_public: 1
