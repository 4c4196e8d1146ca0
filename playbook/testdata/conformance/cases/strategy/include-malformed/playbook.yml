- hosts: web
  gather_facts: false
  tasks:
    - {name: before, debug: }
    - block:
        - include_tasks: malformed.yml
      rescue:
        - {name: not rescued, debug: }
    - {name: the run is over, debug: }
