# A login, and the least that can follow it.
- hosts: all
  gather_facts: false
  tasks:
    - {name: Command, command: uname -n}
