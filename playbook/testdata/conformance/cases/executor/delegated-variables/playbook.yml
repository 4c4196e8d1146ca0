- hosts: web
  gather_facts: false
  environment: {WHO: "{{ inventory_hostname }}"}
  tasks:
    - {name: env, shell: echo $WHO, delegate_to: h3, register: r}
    - {name: show, debug: {msg: x}, loop: ["{{ r.stdout }}"]}
    - {name: each, command: "echo {{ item }}", delegate_to: "{{ item }}", loop: "{{ groups.all }}", run_once: true, register: r}
    - {name: shared, debug: {msg: x}, loop: "{{ r.results | map(attribute='stdout') }}"}
    - {name: facts for each, set_fact: {from: "{{ inventory_hostname }}"}, delegate_to: "{{ item }}", delegate_facts: true, loop: [h3, localhost], run_once: true, ignore_errors: true}
    - {name: facts, set_fact: {by: "{{ inventory_hostname }}"}, delegate_to: "{{ item }}", delegate_facts: true, loop: [h3, localhost], when: inventory_hostname == 'h2'}
    - {name: where, debug: {msg: x}, loop: ["{{ by is defined }}", "{{ hostvars.h3.by }}", "{{ hostvars.localhost.by }}", "{{ 'localhost' in groups.all }}"]}
    - {name: local action, local_action: command /bin/true}
    - {name: address, command: /bin/true, delegate_to: 127.0.0.1}
    - {name: itself, command: /bin/true, delegate_to: "{{ inventory_hostname }}"}
    - {name: once skipped, command: /bin/true, run_once: true, when: inventory_hostname == 'h2', register: r}
    - {name: skip is shared, debug: {msg: x}, loop: ["{{ r is skipped }}"]}
    - block:
        - {name: block delegate, command: /bin/true}
      delegate_to: h3
