- name: options come from the call, variables and ansible.cfg
  assert: {that: ["lookup('probe', 'option') == 'green'", "lookup('probe', 'option', colour='red') == 'red'"]}
- assert: {that: "lookup('probe', 'option') == 'blue'"}
  vars: {probe_colour: blue}
- name: variables are as they were written, until the templar has them
  assert:
    that:
      - lookup('probe', 'length', 'greeting') == 21 and lookup('probe', 'raw', 'nowhere') == 'absent'
      - "lookup('probe', 'value', 'nested') == {'a': [inventory_hostname, 2]}"
      - lookup('probe', 'value', 'hostile') | length == 11
      - lookup('probe', 'value', 'own_undefined', errors='ignore') is none
      - query('probe', 'names', 'own_') == ['own_never_read', 'own_undefined']
      - (workdir ~ '/read') is not exists
- name: the role's files are found, rendered and opened
  assert:
    that:
      - "lookup('probe', 'render', 'hello.j2', {'who': inventory_hostname}).startswith('HELLO, ' ~ inventory_hostname ~ ' {')"
      - lookup('probe', 'load', 'sealed.yml') | list == ['z', 'a']
- name: a template that is handed back is rendered
  set_fact: {handed_back: "{{ lookup('probe', 'raw', 'greeting') }}"}
- name: a plugin calls Ansible's own lookups
  assert:
    that:
      - lookup('probe', 'builtin', 'vars', 'handed_back') == 'HELLO'
      - lookup('probe', 'builtin', 'template', 'plain.j2') | trim == inventory_hostname
      - lookup('probe', 'builtin', 'first_found', 'absent', 'files/sealed.yml') == role_path ~ '/files/sealed.yml'
- name: a plugin's globals last for one task
  assert: {that: ["query('probe', 'remember', 'a') == ['a']", "query('probe', 'remember', 'b') == ['a', 'b']"]}
- assert: {that: "item == inventory_hostname"}
  with_probe: [remember, "{{ inventory_hostname }}"]
- name: errors can be ignored
  assert: {that: "lookup('probe', 'fail', errors='ignore') is none"}
- debug: {msg: "{{ lookup('probe', 'fail') }}"}
  register: failed
  ignore_errors: true
- assert: {that: "'no luck' in failed.msg"}
