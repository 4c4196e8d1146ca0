- hosts: web
  gather_facts: false
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'h1'}
      always:
        - block:
            - {name: cleaning up fails, fail: }
          rescue:
            - {name: a failed host is rescued here too, debug: }
        - {name: the rest of always, debug: }
    - {name: only the other host goes on, debug: }
