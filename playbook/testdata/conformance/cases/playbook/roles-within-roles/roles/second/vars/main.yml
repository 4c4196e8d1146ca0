port: 2
