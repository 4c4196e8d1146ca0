- hosts: h1
  gather_facts: false
  tasks:
    - name: only the second condition would count
      debug:
      when: false
      when: true
