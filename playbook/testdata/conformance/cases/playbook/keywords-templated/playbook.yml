- hosts: "{{ target | default('web') }}"
  name: "play {{ word }}"
  gather_facts: "{{ false }}"
  serial: "{{ size }}"
  vars: {word: one, size: 1, yes_: "yes", tries: "2", topics: [a, b]}
  tasks:
    - {name: "{{ ansible_play_name }}", command: /bin/false, ignore_errors: "{{ yes_ }}"}
    - {name: retries, command: /bin/false, retries: "{{ tries }}", delay: "{{ 0 }}", ignore_errors: true}
    - {name: notify list, command: /bin/true, notify: "{{ topics }}"}
    - {name: notify item, command: /bin/true, notify: "h {{ item }}", loop: [1, 2]}
    - {name: check, command: /bin/true, check_mode: "{{ yes_ }}"}
    - {name: tagged, debug: {msg: x}, tags: "{{ topics }}"}
    - {name: once, debug: {msg: x}, run_once: "{{ yes_ }}"}
    - {name: delegate omit, debug: {msg: x}, delegate_to: "{{ omit }}"}
    - {name: changed list, command: /bin/true, changed_when: [true, "word == 'two'"]}
    - {name: failed string, command: /bin/false, failed_when: "False"}
    - {name: changed no, command: /bin/true, changed_when: no}
    - {name: when null, debug: {msg: x}, when: }
    - {name: when empty list, debug: {msg: x}, when: []}
  handlers:
    - {name: a, debug: {msg: x}}
    - {name: b, debug: {msg: x}}
    - {name: "h {{ size }}", debug: {msg: x}}
    - {name: h 2, debug: {msg: x}}
