d_second: 1
