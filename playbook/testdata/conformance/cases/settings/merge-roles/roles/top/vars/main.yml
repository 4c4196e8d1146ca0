x: {top_v: 1, last: top_v}
