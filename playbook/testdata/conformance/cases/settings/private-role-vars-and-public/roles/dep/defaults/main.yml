d_dep: 1
