x: {default_a: 1, last: default_a, in: {default_a: 1}, list: [default_a]}
