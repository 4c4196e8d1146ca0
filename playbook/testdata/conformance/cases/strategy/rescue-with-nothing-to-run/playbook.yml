- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'h1'}
      rescue:
        - {debug: , tags: left_out}
      always:
        - {name: always, debug: }
    - block:
        - block:
            - {fail: , when: inventory_hostname == 'h2'}
          rescue:
            - import_tasks: empty.yml
      rescue:
        - {name: the outer block rescues, debug: }
    - {name: goes on, debug: }
