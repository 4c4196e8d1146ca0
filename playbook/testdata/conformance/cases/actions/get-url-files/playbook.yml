# get_url with file: URLs, checksums and folders.
- hosts: h1
  gather_facts: false
  vars:
    url: "file://{{ workdir }}/src/app.bin"
    sum: "{{ 'hello\n' | hash('sha256') }}"
  tasks:
    - name: prepare
      shell: |
        mkdir src into; echo hello > src/app.bin; echo old > stale
        printf '00  other\n%s *app.bin\n' {{ sum }} > src/SUMS
      args: {chdir: "{{ workdir }}"}
    - name: download
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/app", mode: "0750"}
      register: first
    - name: download again
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/app", mode: "0750", force: true}
    - name: the checksum spares the download
      get_url: {url: "{{ url }}.absent", dest: "{{ workdir }}/app", checksum: "sha256:{{ sum | upper }}"}
      register: spared
    - name: but not the mode
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/app", checksum: "sha256:{{ sum }}", mode: "0600"}
      register: moded
    - name: a list of sums, and a backup
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/stale", checksum: "sha256:file://{{ workdir }}/src/SUMS", backup: true}
      register: listed
    - name: into a folder
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/into"}
      register: into
    - name: into the folder again
      get_url: {url: "{{ url }}", dest: "{{ workdir }}/into/"}
    - name: "fails: bad input"
      get_url: {url: "{{ item.url | default(url) }}", dest: "{{ workdir }}/{{ item.dest | default('never') }}", checksum: "{{ item.sum | default('') }}"}
      loop:
        - {name: wrong sum, sum: "sha1:{{ 'x' | hash('sha1') }}"}
        - {name: no algorithm, sum: abc}
        - {name: not hexadecimal, sum: "md5:xyz"}
        - {name: no source, url: "{{ url }}.absent"}
        - {name: no folder, dest: absent/never}
      loop_control: {label: "{{ item.name }}"}
      ignore_errors: true
    - name: look
      shell: cat app stale into/app.bin {{ listed.backup_file | quote }}; ls | grep -c never || true
      args: {chdir: "{{ workdir }}"}
      register: look
    - name: results
      assert:
        that:
          - look.stdout_lines == ['hello', 'hello', 'hello', 'old', '0']
          - first.mode == '0750' and first.size == 6 and first.checksum_dest is none and first.msg == 'OK (6 bytes)'
          - first.checksum_src == 'hello\n' | hash('sha1') and first.md5sum == 'hello\n' | hash('md5')
          - spared.msg == 'file already exists' and moded.msg == 'file already exists but file attributes changed'
          - into.dest == workdir ~ '/into/app.bin'
