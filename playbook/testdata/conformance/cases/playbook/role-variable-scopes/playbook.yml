- hosts: h1
  gather_facts: false
  vars: {show: "{{ [dflt | default('-'), rv | default('-'), param | default('-'), entry | default('-'), inc | default('-')] | join(' ') }}"}
  pre_tasks:
    - {name: before, debug: {msg: x}, loop: ["{{ show }}"]}
  roles:
    - {role: a, param: first}
    - {role: a, vars: {entry: second}}
    - a
    - a
    - {role: b, when: false}
  tasks:
    - {name: after, debug: {msg: x}, loop: ["{{ show }}"]}
    - include_role: {name: c}
      vars: {param: given}
    - {name: after private, debug: {msg: x}, loop: ["{{ show }}"]}
    - include_role: {name: c, public: true, tasks_from: other}
    - {name: after public, debug: {msg: x}, loop: ["{{ show }}"]}
    - set_fact: {rv: fact, param: fact, entry: fact}
    - import_role: {name: a}
      vars: {entry: imported}
    - include_role: {name: a}
      vars: {entry: included}
    - include_role: {name: "{{ r }}"}
      loop: [a, c]
      loop_control: {loop_var: r}
