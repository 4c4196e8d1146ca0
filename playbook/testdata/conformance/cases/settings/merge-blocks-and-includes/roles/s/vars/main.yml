x: {s: 1, last: s, in: {s: 1}, list: [s]}
