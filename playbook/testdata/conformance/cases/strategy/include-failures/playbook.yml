- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {name: chosen, include_tasks: {file: "{{ 'fine' if inventory_hostname == 'h1' else 'inner' }}.yml"}}
      rescue:
        - {name: rescued, debug: {msg: x}, loop: ["{{ ansible_failed_task.name | default('-') }}"]}
    - {name: undefined name, include_tasks: "{{ nothing }}", when: inventory_hostname == 'h3'}
    - {name: registered, include_tasks: fine.yml, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ r.changed }}"]}
    - {name: missing role, include_role: {name: nope}, when: inventory_hostname == 'h2'}
    - {name: last, debug: {msg: x}}
