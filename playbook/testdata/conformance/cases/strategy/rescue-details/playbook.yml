- hosts: web
  gather_facts: false
  tasks:
    - block:
        - {name: changes, command: /bin/true, notify: h}
        - {name: loop fails, command: "/bin/{{ item }}", loop: ["true", "false"], register: r}
      rescue:
        - name: sees
          debug: {msg: x}
          loop: ["{{ ansible_failed_task.action }}", "{{ ansible_failed_result.msg }}", "{{ r.results | map(attribute='rc') }}", "{{ ansible_play_hosts }}"]
        - meta: flush_handlers
      always:
        - {name: always, debug: {msg: x}}
    - block:
        - {name: notifies bad, command: /bin/true, notify: bad}
        - meta: flush_handlers
        - {name: not reached on h1, debug: {msg: x}}
      rescue:
        - {name: handler rescued, debug: {msg: x}}
    - block:
        - {name: ignored, fail: {}, ignore_errors: true}
        - {name: bad condition, debug: {msg: x}, when: nothing > 1}
      rescue:
        - {name: condition rescued, debug: {msg: x}}
        - {meta: end_host, when: inventory_hostname == 'h1'}
      always:
        - {name: always after end_host, debug: {msg: x}}
    - {name: last, debug: {msg: x}, loop: ["{{ ansible_play_hosts }}"]}
  handlers:
    - {name: h, debug: {msg: x}}
    - {name: bad, fail: {}, when: inventory_hostname == 'h1'}
