- hosts: h1
  gather_facts: false
  roles: [one]
  tasks:
    - {name: notify include, command: /bin/true, notify: many}
    - {name: notify import's task, command: /bin/true, notify: imported}
    - {name: notify by role, command: /bin/true, notify: "one : restart"}
    - include_role: {name: two}
    - {name: notify late handler, command: /bin/true, notify: late}
    - block:
        - {name: in block, command: /bin/true}
      notify: own
  handlers:
    - {name: many, include_tasks: steps.yml}
    - import_tasks: imported.yml
    - {name: own, debug: {msg: x}, when: inventory_hostname == 'h1'}
    - {name: restart, debug: {msg: play}}
