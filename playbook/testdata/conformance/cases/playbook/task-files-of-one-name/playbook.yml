- hosts: h1
  gather_facts: false
  roles: [r]
  tasks:
    - import_tasks: a/first.yml
