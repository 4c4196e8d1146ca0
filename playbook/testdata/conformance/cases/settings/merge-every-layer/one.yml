x: {file1: 1, last: file1, in: {file1: 1}, list: [file1]}
