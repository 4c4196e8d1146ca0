- hosts: web
  gather_facts: false
  serial: 1
  roles:
    - {role: ./roles/outer, given: parameter}
  tasks:
    - name: each batch starts without the included roles
      assert: {that: "public is undefined and 'inner' not in role_names"}
    - include_role: {name: inner, allow_duplicates: false, public: true}
      loop: [1, 2, 2]
    - name: included roles are listed
      assert: {that: "public and 'inner' in ansible_play_role_names and ansible_dependent_role_names == ['needed']"}
    - include_role: {name: "{{ item }}"}
      loop: [inner]
      when: false
    - include_tasks: import.yml
      loop: [inner]
- hosts: web
  gather_facts: false
  tasks:
    - name: an item at another index is another inclusion
      include_role: {name: inner, apply: {run_once: true}}
      loop: "{{ ['b'] if inventory_hostname == 'h1' else ['a', 'b'] }}"
      loop_control: {index_var: i}
