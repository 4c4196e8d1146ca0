plugin: cloud
compose: {ansible_port: 2200 + size}
keyed_groups: [{key: role, prefix: cloud}]
