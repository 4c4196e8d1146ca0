v_hidden: 1
