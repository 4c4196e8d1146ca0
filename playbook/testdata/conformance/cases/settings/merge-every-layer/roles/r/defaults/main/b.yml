x: {default_b: 1, last: default_b, in: {default_b: 1}, list: [default_b]}
