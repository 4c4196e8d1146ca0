# script's arguments are shell text; assemble's delimiters and empty fragments.
- hosts: h1
  gather_facts: false
  tasks:
    - name: arguments pass through a shell
      script: args.sh $(echo two words) '$WORD' | tr a-z A-Z
      register: piped
    - name: an interpreter with an option
      script: {cmd: args.sh x, executable: /bin/sh -e}
      register: option
    - name: prepare
      shell: mkdir parts none; cd parts; printf a > 1; printf '' > 2; echo c > 3; ln -s 3 4; ln -s absent 5
      args: {chdir: "{{ workdir }}"}
    - name: assemble
      assemble: {src: "{{ workdir }}/{{ item.src }}", dest: "{{ workdir }}/{{ item.dest }}", delimiter: "{{ item.delimiter | default(omit) }}"}
      loop:
        - {src: parts, dest: plain}
        - {src: parts, dest: escaped, delimiter: '\t#\n'}
        - {src: none, dest: empty}
      loop_control: {label: "{{ item.dest }}"}
    - name: read
      slurp: {src: "{{ workdir }}/{{ item }}"}
      loop: [plain, escaped, empty]
      register: read
    - name: results
      vars:
        text: "{{ read.results | map(attribute='content') | map('b64decode') }}"
      assert:
        that:
          - piped.stdout_lines == ['<TWO>', '<WORDS>', '<$WORD>']
          - option.stdout_lines == ['<x>']
          - text[0] == 'a\n\nc\nc\n'
          - text[1] == 'a\n\t#\n\n\t#\nc\n\t#\nc\n'
          - text[2] == ''
