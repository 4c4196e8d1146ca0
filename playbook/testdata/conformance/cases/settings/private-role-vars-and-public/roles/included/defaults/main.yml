d_included: 1
