- hosts: web
  gather_facts: false
  tasks:
    - {debug: , changed_when: true, notify: handler}
    - run_once: true
      delegate_to: "{{ nobody }}"
      environment: "{{ nothing }}"
      block:
        - {meta: flush_handlers, register: flushed}
    - assert: {that: flushed is undefined}
    - {meta: reset_connection, when: false}
    - {meta: refresh_inventory, when: false}
    - {meta: end_host, loop: [], run_once: true}
    - {name: not reached, debug: }
  handlers:
    - {name: handler, debug: }
