x: {all_b: 1, last: all_b, in: {all_b: 1}, list: [all_b]}
