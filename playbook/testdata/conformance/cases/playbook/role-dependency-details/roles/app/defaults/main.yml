app_default: 1
level: app
