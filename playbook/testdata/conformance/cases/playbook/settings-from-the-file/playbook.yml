# ansible.cfg sets tags, no_log and the shell. Flags add to its tags; variables and options beat its shell.
- hosts: h1
  gather_facts: false
  tasks:
    - {name: Not wanted, fail: {}}
    - {name: Skipped by the file, fail: {}, tags: [wanted, risky]}
    - {name: Skipped by the flag, fail: {}, tags: [wanted, slow]}
    - tags: wanted
      block:
        - {name: Hidden, debug: {msg: hunter2}}
        - {shell: echo $0, register: configured}
        - {raw: echo $0, register: bare}
        - {shell: echo $0, register: variable, vars: {ansible_shell_executable: /bin/./sh}}
        - {shell: echo $0, register: option, args: {executable: /bin/sh}}
        - {set_fact: {ansible_shell_executable: /bin/././sh}, delegate_to: h2, delegate_facts: true}
        - {shell: echo $0, register: delegated, delegate_to: h2}
        - debug: {msg: ""}
          loop: "{{ [configured, bare, variable, option, delegated] | map(attribute='stdout') | map('trim') }}"
          no_log: false
