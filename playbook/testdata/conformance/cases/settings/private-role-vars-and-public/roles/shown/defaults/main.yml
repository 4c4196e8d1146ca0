d_shown: 1
