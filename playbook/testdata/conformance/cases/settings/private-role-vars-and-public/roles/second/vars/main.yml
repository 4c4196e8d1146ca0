v_second: 1
