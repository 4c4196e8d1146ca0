base_var: alt
