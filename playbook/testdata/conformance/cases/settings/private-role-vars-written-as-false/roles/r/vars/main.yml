shown: true
