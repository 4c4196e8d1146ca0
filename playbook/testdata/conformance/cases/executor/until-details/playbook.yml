- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: no register, command: /bin/true, until: false, retries: 1, delay: 0}
    - {name: list, shell: "echo x >>{{ workdir }}/n; wc -l <{{ workdir }}/n", register: r, until: [r is success, r.stdout | int > 1], delay: 0}
    - {name: zero retries, command: /bin/true, until: false, retries: 0}
    - {name: skipped, command: /bin/true, until: false, when: false}
    - {name: undefined, command: /bin/true, until: nothing, retries: 1, delay: 0}
    - {name: sees attempts, debug: {msg: x}, register: r, until: r.attempts == 2, delay: 0}
    - {name: check mode, command: /bin/true, check_mode: true, register: r, until: r.rc == 0, retries: 1, delay: 0}
    - {name: failed_when wins, command: /bin/true, register: r, until: r is success, failed_when: r.attempts < 2, delay: 0}
    - {name: loop, command: /bin/true, register: r, until: r.attempts == item, delay: 0, loop: [1, 2]}
    - {name: shape, debug: {msg: x}, loop: "{{ r.results | map(attribute='attempts') }}"}
