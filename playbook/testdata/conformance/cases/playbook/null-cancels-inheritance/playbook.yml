# A keyword that is null cancels the one around it. Omit inherits, except for delegate_to.
- hosts: h1
  gather_facts: false
  vars: {nothing: null}
  handlers:
    - {name: outer, debug: {msg: notified}}
  tasks:
    - delegate_to: h2
      block:
        - {name: Inherits, set_fact: {inherits: 1}, delegate_facts: true}
        - {name: Written null, set_fact: {written: 1}, delegate_facts: true, delegate_to: null}
        - {name: Empty, set_fact: {empty: 1}, delegate_facts: true, delegate_to: ""}
        - {name: Omitted, set_fact: {omitted: 1}, delegate_facts: true, delegate_to: "{{ omit }}"}
    - assert:
        that:
          - names | select('in', hostvars.h2) | list == ['inherits']
          - names | select('in', hostvars.h1) | list == ['written', 'empty', 'omitted']
      vars: {names: [inherits, written, empty, omitted]}
    - notify: outer
      become: true
      become_user: nobody
      become_exe: /no/such/program
      block:
        - {name: Written, command: "true", notify: null, become: null}
        - {name: Computed, command: "true", notify: "{{ nothing }}", become: "{{ nothing }}"}
    - meta: flush_handlers
    - ignore_errors: true
      block:
        - {name: Ignored, fail: {}, ignore_errors: "{{ omit }}"}
        - {name: Not ignored, fail: {}, ignore_errors: null}
