- hosts: h1
  gather_facts: false
  vars: {play_var: 1}
  tasks:
    - add_host: {name: "new:2222", groups: "g1,g2", mine: "{{ play_var }}", ansible_connection: local}
    - {name: again, add_host: {name: "new", groups: g1}}
    - group_by: {key: "a b", parents: [top]}
    - {name: again, group_by: {key: "a b", parents: [top]}}
    - name: read
      debug: {msg: x}
      loop:
        - "{{ hostvars.h1.play_var is defined }}"
        - "{{ hostvars.new.group_names }}"
        - "{{ hostvars.new.mine }}"
        - "{{ group_names }}"
        - "{{ groups | list | sort }}"
        - "{{ hostvars | list }}"
        - "{{ hostvars.nobody is defined }}"
        - "{{ groups.all | map('extract', hostvars, 'inventory_hostname') }}"
        - "{{ hostvars | dict2items | selectattr('value.mine', 'defined') | map(attribute='key') }}"
        - "{{ hostvars.values() | selectattr('mine', 'defined') | map(attribute='inventory_hostname') }}"
        - "{{ vars['play_var'] }} {{ 'play_var' in vars }} {{ lookup('vars', 'nope', default=2) }}"
        - "{{ groups.web[1:] + groups.db }} {{ groups.web.index('h2') }} {{ groups.ungrouped }}"
        - "{{ groups.web | type_debug }} {{ ansible_play_hosts is sequence }} {{ hostvars.h1 is mapping }}"
        - "{{ inventory_dir | basename }} {{ inventory_file | basename }}"
        - "{{ (hostvars.h2 | to_json | from_json).inventory_hostname }}"
        - "{{ ansible_loop is defined }} {{ role_name is defined }} {{ ansible_facts }}"
