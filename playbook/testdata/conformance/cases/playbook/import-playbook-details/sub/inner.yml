- hosts: web
  gather_facts: false
  vars: {given: 0}
  tasks:
    - {name: inner, debug: {msg: x}, loop: ["{{ playbook_dir | basename }}", "{{ given }}", "{{ gv }}"]}
    - set_fact: {fact: 1}
