x: {included2: 1, last: included2, in: {included2: 1}, list: [included2]}
