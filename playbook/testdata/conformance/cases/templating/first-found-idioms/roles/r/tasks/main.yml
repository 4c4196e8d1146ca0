- {name: list, include_vars: "{{ item }}", with_first_found: ["{{ nothing }}.yml", "{{ family }}.yml", default.yml], loop_control: {label: "{{ item | basename }}"}}
- name: dict
  include_vars: "{{ item }}"
  with_first_found: [{files: [x.yml, default.yml], paths: [../vars], skip: true}]
  loop_control: {label: "{{ item | basename }}"}
- {name: skip, include_vars: "{{ item }}", with_first_found: [{files: [x.yml], skip: true}]}
- {name: none, include_vars: "{{ item }}", with_first_found: [x.yml], ignore_errors: true}
- name: lookup
  include_vars: "{{ lookup('first_found', params) }}"
  vars: {params: {files: ["{{ family }}-12.yml", "{{ family }}.yml"], paths: [vars]}}
- {name: picked, debug: {msg: x}, loop: ["{{ picked }}"]}
- {name: tasks, include_tasks: "{{ item }}", with_first_found: ["{{ family }}.yml"], loop_control: {label: x}}
- name: lookups
  debug: {msg: x}
  loop:
    - "{{ query('first_found', 'nope', errors='ignore') }}"
    - "{{ lookup('first_found', ['nope'], errors='ignore') }}"
    - "{{ lookup('first_found', 'nope', skip=true) }}"
    - "{{ lookup('fileglob', '*.conf') | basename }}"
    - "{{ lookup('fileglob', '*.none') }}"
    - "{{ lookup('fileglob', '../templates/*.j2', wantlist=true) | map('basename') }}"
    - "{{ lookup('template', 't.j2', template_vars={'extra': 1}) | to_json }}"
    - "{{ lookup('env', 'NO_SUCH_VARIABLE') | to_json }} {{ lookup('env', 'NO_SUCH_VARIABLE', default='d') }}"
    - "{{ lookup('varnames', '^pick') }} {{ q('vars', 'family', 'picked') }}"
    - "{{ lookup('ansible.builtin.dict', {'a': 1}) }} {{ lookup('items', [1, 2]) }}"
    - "{{ lookup('config', 'DEFAULT_BECOME_USER') }}"
