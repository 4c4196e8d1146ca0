- hosts: db
  gather_facts: false
  tasks:
    - {name: the first play runs, debug: }
- hosts: web:!mistyped
  gather_facts: false
  tasks:
    - {name: the second does not, debug: }
