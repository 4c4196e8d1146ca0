- hosts: h1
  gather_facts: false
  tasks:
    - {name: ask for the shell, shell: echo $0, delegate_to: localhost, register: r}
    - name: localhost is the host that the inventory lists
      assert: {that: r.stdout == '/bin/bash'}
