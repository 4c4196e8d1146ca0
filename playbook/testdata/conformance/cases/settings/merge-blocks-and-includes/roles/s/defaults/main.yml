x: {s_default: 1, last: s_default, in: {s_default: 1}, list: [s_default]}
