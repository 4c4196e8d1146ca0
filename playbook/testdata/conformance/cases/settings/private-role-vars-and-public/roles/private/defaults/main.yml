d_private: 1
