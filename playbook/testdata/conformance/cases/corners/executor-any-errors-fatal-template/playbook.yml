# A template that cannot be evaluated for the task as a whole counts as true.
- hosts: web
  gather_facts: false
  tasks:
    - {name: skipped, debug: {}, when: false, any_errors_fatal: "{{ nope }}"}
    - {name: needs the item, debug: {}, loop: [true], any_errors_fatal: "{{ item }}"}
    - {name: undefined, debug: {}, any_errors_fatal: "{{ nope }}", ignore_errors: true}
    - {name: one fails, fail: {}, when: inventory_hostname == 'h1', loop: [false], any_errors_fatal: "{{ item }}"}
    - {name: not reached, debug: {}}
