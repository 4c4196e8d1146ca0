x: {inc_d: 1, last: inc_d}
d: {inc: 1, last: inc}
