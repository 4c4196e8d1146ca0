v_public: 1
