v_included: 1
