- hosts: h1
  gather_facts: false
  roles: [site]
