x: {included: 1, last: included, in: {included: 1}, list: [included]}
