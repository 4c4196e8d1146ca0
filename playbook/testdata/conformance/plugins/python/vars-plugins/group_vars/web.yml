level: group_vars
