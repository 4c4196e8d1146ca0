x: {low_v: 1, last: low_v}
