dependencies: [first, second]
