inbox_port: 8025
inbox_keep_days: 30
