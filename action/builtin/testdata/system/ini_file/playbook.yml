- hosts: h1
  gather_facts: false
  vars:
    module: community.general.ini_file
    look: cd /etc/app; stat -c '%n %a %U' *.ini; cat -A *.ini
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {path: /etc/app/a.ini, section: db, option: port, value: 5432, mode: "0640", owner: daemon}
        - {do: {dest: /etc/app/a.ini, section: db, option: host, values: [a, b], no_extra_spaces: true}, module: ini_file}
        - do: {path: /etc/app/a.ini, section: db, option: host, value: a, state: absent, exclusive: false}
        - do: {path: /etc/app/a.ini, section: db, option: empty, value: ""}
        - do: {path: /etc/app/a.ini, section: db, option: fast, allow_no_value: true}
        - do: {path: /etc/app/a.ini, option: top, value: true}
        - do: {path: /etc/app/a.ini, section: Peer, section_has_values: [{option: IP, value: 10.0.0.1}], option: Key, value: one}
        - do: {path: /etc/app/a.ini, section: Peer, section_has_values: [{option: IP, value: 10.0.0.2}], option: Key, value: two}
        - do: {path: /etc/app/a.ini, section: Peer, section_has_values: [{option: IP, values: [10.0.0.2]}], state: absent}
        - do: {path: /etc/app/a.ini, section: db, option: port}
        - do: {path: /etc/app/a.ini, section: db, option: port, value: a, values: [b]}
        - do: {path: /etc/app/none.ini, option: a, value: b, create: false}
