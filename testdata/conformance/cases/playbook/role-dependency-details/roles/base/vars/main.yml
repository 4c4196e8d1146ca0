base_var: main
