v_dep: 1
