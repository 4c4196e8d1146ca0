- name: a dependency does not see its sibling
  assert: {that: port == 1 and other is undefined}
