inc: {f: 1, last: f, in: {f: 1}, list: [f]}
