dependencies: [low]
