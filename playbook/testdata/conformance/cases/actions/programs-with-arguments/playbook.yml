- hosts: h1
  gather_facts: false
  tasks:
    - name: raw's executable is shell text
      raw: echo "$GREETING"
      args: {executable: "GREETING='a b' /bin/sh"}
      register: by_raw
    - name: so is script's
      script: greet.sh
      args: {executable: "GREETING=$(echo hi) /bin/sh -u"}
      register: by_script
    - name: link a shell at a path with a space
      file: {src: /bin/sh, dest: "{{ workdir }}/my sh", state: link}
    - name: shell's executable is one name
      shell: echo "$0"
      args: {executable: "{{ workdir }}/my sh"}
      register: by_shell
    - name: so it takes no options
      shell: "true"
      args: {executable: /bin/sh -u}
      ignore_errors: true
    - name: nor does the host's shell
      shell: "true"
      vars: {ansible_shell_executable: /bin/sh -u}
      ignore_errors: true
    - name: each ran as asked
      assert:
        that:
          - by_raw.stdout | trim == 'a b'
          - by_script.stdout is match('hi .*u')
          - by_shell.stdout == workdir ~ '/my sh'
