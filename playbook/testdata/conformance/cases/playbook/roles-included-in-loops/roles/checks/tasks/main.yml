- name: the including role's parameter wins
  assert: {that: given == 'parameter'}
