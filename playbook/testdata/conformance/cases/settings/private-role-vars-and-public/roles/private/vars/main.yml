v_private: 1
