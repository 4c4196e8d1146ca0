- hosts: h1
  gather_facts: false
  vars:
    module: group
    look: grep -E '^(g[0-9]|-)' /etc/group
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: g1}
        - do: {name: g1, gid: 2001}
        - do: {name: g2, system: true}
        - do: {name: g3, gid: 2001}
        - do: {name: g3, gid: 2001, non_unique: true}
        - do: {name: g4, gid_min: 3000, gid_max: 3100}
        - do: {name: g4, gid: 2001}
        - do: {name: g4, gid: 0, non_unique: true}
        - {do: {name: g5, non_unique: true}, own_words: true}
        - do: {name: "g6 $(id)"}
        - do: {name: g2, state: absent}
        - {do: {name: g7, state: absent}, before: groupadd g7; useradd -g g7 member}
        - do: {name: g7, state: absent, force: true}
