- hosts: all
  become: true
  roles: [inbox]
