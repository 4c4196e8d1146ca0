x: {default: 1, last: default, in: {default: 1}, list: [default]}
