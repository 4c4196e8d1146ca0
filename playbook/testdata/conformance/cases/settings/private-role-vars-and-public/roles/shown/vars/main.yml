v_shown: 1
