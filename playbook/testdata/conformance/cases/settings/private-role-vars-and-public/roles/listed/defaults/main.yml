d_listed: 1
