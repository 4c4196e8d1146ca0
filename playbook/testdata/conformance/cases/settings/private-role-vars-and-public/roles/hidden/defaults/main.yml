d_hidden: 1
