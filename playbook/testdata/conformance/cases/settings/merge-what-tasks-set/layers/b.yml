dir: {b: 1, last: b, in: {b: 1}, list: [b]}
