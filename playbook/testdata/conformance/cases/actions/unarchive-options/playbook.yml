# unarchive with other compressions, include lists, hard links, keep_newer and drift.
- hosts: h1
  gather_facts: false
  module_defaults:
    unarchive: {remote_src: true}
  tasks:
    - name: prepare
      shell: |
        umask 022
        mkdir -p src/app/lib/tests src/app/doc a b c d e
        echo one > src/app/lib/one.so; ln src/app/lib/one.so src/app/lib/same.so
        echo t > src/app/lib/tests/t; echo d > src/app/doc/d.txt; echo m > src/app/main
        touch -t 200101010000 src/app/main src/app/doc/d.txt
        tar -C src -cf app.tar app; gzip < app.tar > unnamed
      args: {chdir: "{{ workdir }}"}
    - name: a plain tar file
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/a"}
    - name: the same, compressed and with no extension
      unarchive: {src: "{{ workdir }}/unnamed", dest: "{{ workdir }}/a"}
      register: again
    - name: drift
      shell: echo edited > a/app/main; chmod 600 a/app/doc/d.txt
      args: {chdir: "{{ workdir }}"}
    - name: mend the drift
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/a"}
    - name: only a time differs
      command: touch {{ workdir }}/a/app/main
    - name: mend the time
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/a"}
    - name: include a folder and a file
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/b", include: [app/doc, app/main]}
    - name: "fails: an included name is missing"
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/b", include: [main]}
      ignore_errors: true
    - name: exclude at any depth
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/c", exclude: [tests, "*.txt"], mode: go-r}
    - name: exclude again
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/c", exclude: [tests, "*.txt"], mode: go-r}
    - name: pick one member
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/d", extra_opts: [--strip-components, "1", --wildcards, "*/main"]}
    - name: a newer file
      shell: mkdir e/app; echo mine > e/app/main; chmod 755 e/app; chmod 644 e/app/main
      args: {chdir: "{{ workdir }}"}
    - name: keep it
      unarchive: {src: "{{ workdir }}/app.tar", dest: "{{ workdir }}/e", keep_newer: true, include: [app/main, app/doc]}
    - name: look
      shell: find a b c d e -type f -printf '%p %m %n\n' | LC_ALL=C sort; cat a/app/main e/app/main
      args: {chdir: "{{ workdir }}"}
      register: tree
    - name: results
      vars:
        expected:
          - a/app/doc/d.txt 644 1
          - a/app/lib/one.so 644 2
          - a/app/lib/same.so 644 2
          - a/app/lib/tests/t 644 1
          - a/app/main 644 1
          - b/app/doc/d.txt 644 1
          - b/app/main 644 1
          - c/app/lib/one.so 600 2
          - c/app/lib/same.so 600 2
          - c/app/main 600 1
          - d/main 644 1
          - e/app/doc/d.txt 644 1
          - e/app/main 644 1
          - m
          - mine
      assert:
        that:
          - tree.stdout_lines == expected
          - again.handler == 'TgzArchive' and again.state == 'directory' and again.files is undefined
