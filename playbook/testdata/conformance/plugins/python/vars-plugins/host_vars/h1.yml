on_host: host_vars
