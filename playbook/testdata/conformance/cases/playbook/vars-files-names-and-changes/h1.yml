own: true
