- hosts: all
  gather_facts: false
  serial: [1, "50%"]
  order: reverse_inventory
  tasks:
    - {name: once a batch, command: /bin/true, run_once: true, notify: h}
    - {name: lists, debug: {msg: x}, loop: ["{{ ansible_play_batch }}", "{{ ansible_play_hosts }}", "{{ ansible_play_hosts_all }}"]}
  handlers:
    - {name: h, debug: {msg: x}}
- hosts: all
  gather_facts: false
  tasks:
    - {name: once notifies, command: /bin/true, run_once: true, notify: h}
    - {name: once include, include_tasks: inner.yml, run_once: true}
    - {name: once import, import_tasks: inner.yml, run_once: true}
    - {name: once include_vars, include_vars: v.yml, run_once: true}
    - {name: shared, debug: {msg: x}, loop: ["{{ from_file | default('-') }}", "{{ who }}"]}
    - {name: all notify, command: /bin/true, notify: once}
    - {name: pause, pause: {seconds: 0}, register: p}
    - {name: pause is shared, debug: {msg: x}, loop: ["{{ p is defined }}"]}
  handlers:
    - {name: h, debug: {msg: x}}
    - {name: once, debug: {msg: x}, run_once: true}
