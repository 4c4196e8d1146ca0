- hosts: h1
  gather_facts: false
  vars: {family: Debian}
  roles: [r]
