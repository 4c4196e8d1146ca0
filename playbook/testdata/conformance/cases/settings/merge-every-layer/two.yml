x: {file2: 1, last: file2, in: {file2: 1}, list: [file2]}
