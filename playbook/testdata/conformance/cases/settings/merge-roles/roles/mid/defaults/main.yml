x: {mid_d: 1, last: mid_d}
d: {mid: 1, last: mid}
