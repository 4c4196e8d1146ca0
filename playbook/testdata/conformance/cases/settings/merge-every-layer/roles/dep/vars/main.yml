x: {dep: 1, last: dep, in: {dep: 1}, list: [dep]}
