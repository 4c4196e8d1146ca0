- hosts: h1
  gather_facts: false
  tasks:
    - {name: first step, debug: {}}
    - {name: second step, acme.nothing.here: {}, ignore_errors: true, failed_when: false}
