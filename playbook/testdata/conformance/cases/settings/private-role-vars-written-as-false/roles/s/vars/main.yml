hidden: true
