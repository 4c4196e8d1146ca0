x: {dep_default: 1, last: dep_default, in: {dep_default: 1}, list: [dep_default]}
