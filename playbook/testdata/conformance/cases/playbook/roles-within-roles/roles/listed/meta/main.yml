dependencies:
  - {role: middle, vars: {level: entry}, parameter: middle}
