- hosts: h1
  gather_facts: false
  tasks:
    - {name: shown at this verbosity, debug: {verbosity: 1}}
    - {name: not shown, debug: {verbosity: 2}}
