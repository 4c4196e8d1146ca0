x: {extra: 1, last: extra, in: {extra: 1}, list: [extra]}
e: {one: 1}
