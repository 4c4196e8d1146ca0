x: {inc_v: 1, last: inc_v}
