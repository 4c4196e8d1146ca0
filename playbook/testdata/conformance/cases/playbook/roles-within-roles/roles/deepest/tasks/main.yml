- name: what a role inherits
  assert: {that: level == 'file' and parameter == 'middle'}
