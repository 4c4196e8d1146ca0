- name: send from a role
  synchronize: {src: "{{ item }}/", dest: "{{ workdir }}/role-{{ item }}"}
  loop: [both, own, kept, shared, beside]
- name: the role's files come first
  assert:
    that: lookup('file', workdir ~ '/role-' ~ item.key ~ '/where') == item.value
  loop: "{{ want | dict2items }}"
  vars:
    want: {both: roles/site/files/both, own: roles/site/own, kept: roles/site/tasks/kept, shared: files/shared, beside: beside}
- name: another role's files are not looked at
  synchronize: {src: theirs/, dest: "{{ workdir }}/theirs"}
  ignore_errors: true
