- hosts: h1
  gather_facts: false
  tasks:
    - shell: mkdir d; echo a >d/full; touch d/empty; printf 'a\nb\n' | tee marker marks >before
      args: {chdir: "{{ workdir }}"}

    - name: an empty test does not let every file pass
      find:
        paths: "{{ workdir }}/d"
        patterns: "{{ item.patterns | default(omit) }}"
        excludes: "{{ item.excludes | default(omit) }}"
        contains: "{{ item.contains | default(omit) }}"
        use_regex: "{{ item.regex | default(false) }}"
      loop: [{patterns: ""}, {patterns: "", regex: true}, {excludes: ""}, {excludes: "", regex: true}, {contains: ""}]
      register: found
    - assert:
        that: found.results | map(attribute='matched') | list == [0, 2, 2, 0, 1]
    - name: an empty age
      find: {paths: "{{ workdir }}/d", age: ""}
      ignore_errors: true
    - name: an empty size
      find: {paths: "{{ workdir }}/d", size: ""}
      ignore_errors: true

    - blockinfile: {path: "{{ workdir }}/marker", block: x, marker: "", insertafter: ^a}
    - blockinfile: {path: "{{ workdir }}/marks", block: x, marker: "#{mark}", marker_begin: ""}
    - blockinfile: {path: "{{ workdir }}/before", block: x, marker: "#{mark}", insertbefore: ""}
    - command: {cmd: cat marker marks before, chdir: "{{ workdir }}"}
      register: texts
    - assert:
        that: texts.stdout_lines | join(',') == 'a,,x,,b,a,b,#,x,#END,a,#BEGIN,x,#END,b'

    - name: an empty key has no entry
      getent: {database: passwd, key: ""}
      ignore_errors: true
    - getent: {database: passwd, key: "", fail_key: false}
    - assert:
        that: ansible_facts.getent_passwd | list == ['']
