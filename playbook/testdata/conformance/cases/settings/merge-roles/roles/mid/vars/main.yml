x: {mid_v: 1, last: mid_v}
