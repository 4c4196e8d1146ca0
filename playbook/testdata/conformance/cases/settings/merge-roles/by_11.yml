x: {named: 1, last: named}
