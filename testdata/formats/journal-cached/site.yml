- hosts: a
  vars_files: [gate.yml]
  tasks:
    - {name: Before, set_fact: {before: "{{ ansible_user_dir }}"}}
    - {name: Gate, assert: {that: open}}
    - {name: After, assert: {that: [before == '/root', ansible_facts.user_shell == '/bin/bash']}}
