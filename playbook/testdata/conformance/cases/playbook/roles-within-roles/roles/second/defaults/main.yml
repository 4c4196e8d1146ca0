other: true
