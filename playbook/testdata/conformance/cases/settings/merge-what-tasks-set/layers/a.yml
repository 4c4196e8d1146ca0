dir: {a: 1, last: a, in: {a: 1}, list: [a]}
