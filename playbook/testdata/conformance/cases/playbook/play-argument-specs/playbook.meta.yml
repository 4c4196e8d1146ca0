argument_specs:
  first:
    options:
      text: {required: true}
  second:
    options:
      missing: {required: true}
