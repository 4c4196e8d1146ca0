inc: {g: 1, last: g, in: {g: 1}, list: [g]}
