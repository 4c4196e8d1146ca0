v_listed: 1
