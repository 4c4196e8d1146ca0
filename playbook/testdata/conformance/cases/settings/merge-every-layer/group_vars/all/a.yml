x: {all_a: 1, last: all_a, in: {all_a: 1}, list: [all_a]}
