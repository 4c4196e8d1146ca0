x: {other_default: 1, last: other_default, in: {other_default: 1}, list: [other_default]}
