# A template with no tags keeps its line ends. One with tags gets LF.
- hosts: h1
  gather_facts: false
  vars: {names: [plain.j2, tagged.j2, empty.j2]}
  tasks:
    - template: {src: "{{ item }}", dest: "{{ workdir }}/{{ item }}"}
      loop: "{{ names }}"
    - template: {src: tagged.j2, dest: "{{ workdir }}/other", variable_start_string: "[[", variable_end_string: "]]"}
    - slurp: {src: "{{ workdir }}/{{ item }}"}
      loop: "{{ names + ['other'] }}"
      register: written
    - debug: {msg: ""}
      loop: "{{ (written.results | map(attribute='content') | map('b64decode') + query('template', *names)) | map('to_json') }}"
