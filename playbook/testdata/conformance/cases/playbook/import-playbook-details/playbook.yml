- import_playbook: sub/inner.yml
  vars: {given: 1}
  when: inventory_hostname == 'h1'
  tags: imported
- name: empty play
  hosts: all
  gather_facts: false
  tasks:
- hosts: [h1, db]
  gather_facts: false
  vars_files:
    - [missing.yml, "{{ which | default('vars') }}.yml"]
  tasks:
    - {name: outer, debug: {msg: x}, loop: ["{{ playbook_dir | basename }}", "{{ given is defined }}", "{{ fact is defined }}", "{{ filed }}", "{{ gv | default('-') }}"]}
