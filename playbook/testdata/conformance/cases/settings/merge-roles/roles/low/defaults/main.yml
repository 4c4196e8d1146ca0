x: {low_d: 1, last: low_d}
d: {low: 1, last: low}
