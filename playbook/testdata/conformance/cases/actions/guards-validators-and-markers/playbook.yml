- hosts: h1
  gather_facts: false
  tasks:
    - name: lay out files
      shell: |
        mkdir empty shared; chmod 2775 shared; touch '[x]' a.txt .hidden; ln -s nowhere dangling
        printf 'a\n#\nkeep me\n#\nb\n' | tee added >removed
      args: {chdir: "{{ workdir }}"}

    - name: creates is a pattern that never matches . or its own text
      command: {cmd: "true", chdir: "{{ workdir }}", creates: "{{ item }}"}
      loop: ["empty/.*", ".*/a.txt", "[x]", "[[]x]", ".h*", "./*.txt", "empty/../a.*", "dang*", dangling]
      register: guarded
    - assert:
        that: guarded.results | map(attribute='changed') | list == [true] * 3 + [false] * 6

    - name: a script's creates is a plain name
      script: {cmd: say.sh, creates: "{{ item }}"}
      loop: ["{{ workdir }}/*.txt", "{{ workdir }}/dangling", "~", "{{ workdir }}/[x]"]
      register: scripts
    - assert:
        that: scripts.results | map(attribute='changed') | list == [true, true, true, false]
    - name: and so is its removes
      script: {cmd: say.sh, removes: "{{ workdir }}/*.txt"}

    - name: a validator's words are expanded
      lineinfile:
        path: "{{ workdir }}/a.txt"
        line: checked
        validate: test -d ~/ -a -d $PLACE/empty -a $UNSET_NAME != '' -a -s %s
      environment: {PLACE: "{{ workdir }}"}

    - name: markers that are alike enclose nothing
      blockinfile: {path: "{{ workdir }}/added", marker: "#", block: new}
    - blockinfile: {path: "{{ workdir }}/removed", marker: "#", state: absent}
    - command: {cmd: cat added removed, chdir: "{{ workdir }}"}
      register: texts
    - assert:
        that: texts.stdout_lines == ['a', '#', 'keep me', '#', 'new', '#', 'b', 'a', '#', 'keep me', 'b']

    - copy: {dest: "{{ workdir }}/anchors", content: "a\nb\nc\n"}
    - name: m among other flags lets an anchor span lines, and a block keeps its own CRLF
      blockinfile: {path: "{{ workdir }}/anchors", marker: "#{mark}", block: "x\r\ny", insertafter: '(?im)^A\nB$'}
    - slurp: {src: "{{ workdir }}/anchors"}
      register: anchors
    - assert:
        that: anchors.content | b64decode == wanted
      vars: {wanted: "a\nb\n#BEGIN\nx\r\ny\n#END\nc\n"}

    - name: a symbolic mode keeps an inherited set-group-id bit unless it says otherwise
      file: {path: "{{ workdir }}/shared/{{ item.path }}", state: directory, mode: "{{ item.mode }}"}
      loop:
        - {path: a, mode: "g+rwx,o="}
        - {path: b/c, mode: "g+rwx,o-rwx"}
        - {path: d, mode: "g=rwx,o="}
      register: dirs
    - assert:
        that: dirs.results | map(attribute='mode') | list == ['02770', '02770', '0770']
