x: {top_d: 1, last: top_d}
d: {top: 1, last: top}
