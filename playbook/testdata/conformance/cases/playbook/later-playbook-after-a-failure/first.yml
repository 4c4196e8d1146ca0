- hosts: web
  gather_facts: false
  tasks:
    - {fail: , when: inventory_hostname == 'h1'}
- hosts: web
  gather_facts: false
  roles: [only_meta, only_meta]
