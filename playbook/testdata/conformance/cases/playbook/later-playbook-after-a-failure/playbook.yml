- hosts: all
  gather_facts: false
  tasks:
    - {name: never starts, debug: }
