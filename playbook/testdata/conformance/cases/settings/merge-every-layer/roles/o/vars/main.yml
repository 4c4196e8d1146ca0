x: {other: 1, last: other, in: {other: 1}, list: [other]}
