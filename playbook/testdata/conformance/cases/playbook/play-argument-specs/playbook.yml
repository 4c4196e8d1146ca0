- name: first
  hosts: h1
  gather_facts: false
  validate_argspec: true
  vars: {text: null}
  tasks:
    - name: nulls and defaults
      validate_argument_spec:
        argument_spec: {x: "{{ item.spec }}"}
        provided_arguments: "{{ item.given }}"
      ignore_errors: true
      loop:
        - {spec: {type: int, default: 1}, given: {x: null}}
        - {spec: {type: int}, given: {x: null}}
        - {spec: {choices: [a]}, given: {x: null}}
        - {spec: {choices: [a], default: b}, given: {}}
        - {spec: {type: list, elements: str}, given: {x: [null]}}
        - {spec: {type: dict, apply_defaults: true, options: {a: {required: true}}}, given: {}}
        - {spec: {type: dict, required_if: [[a, b, [c]]], options: {a: {default: b}, c: {}}}, given: {x: {}}}
- hosts: h1
  gather_facts: false
  validate_argspec: second
  tasks:
    - debug:
