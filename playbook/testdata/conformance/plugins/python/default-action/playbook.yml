- hosts: h1
  gather_facts: false
  tasks:
    - {ansible.builtin.stat: {path: /}, register: stat}
    - {tempfile: {path: "{{ workdir }}"}, register: tempfile}
    - {copy: {content: a, dest: "{{ workdir }}/a"}, register: copy}
    - {shell: echo a | tr a b, register: shell}
    - {ansible.builtin.command: "true", register: command}
    - assert:
        that:
          - stat.through == 'normal' and stat.stat.isdir and tempfile.through == 'normal'
          - shell.through == 'command' and shell.stdout == 'b'
          - copy.through is undefined and command.through is undefined
