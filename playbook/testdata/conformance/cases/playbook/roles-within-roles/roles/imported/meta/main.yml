dependencies:
  - {role: deepest, parameter: deepest}
