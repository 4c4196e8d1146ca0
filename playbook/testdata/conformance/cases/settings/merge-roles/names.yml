n: {file: 1}
