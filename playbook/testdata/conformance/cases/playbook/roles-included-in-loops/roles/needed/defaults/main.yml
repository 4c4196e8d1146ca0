needed: true
