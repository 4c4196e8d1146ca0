x: {role: 1, last: role, in: {role: 1}, list: [role]}
