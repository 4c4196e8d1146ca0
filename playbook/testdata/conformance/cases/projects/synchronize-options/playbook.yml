- hosts: h1
  gather_facts: false
  vars:
    from: "{{ workdir }}/from/"
    to: "{{ workdir }}/to/"
  tasks:
    - name: make the source
      shell: |
        mkdir -p from/sub to && cd from
        echo one >one && echo two >sub/two && echo no >skipped && ln -s one link
        echo '- skipped' >.rsync-filter
        touch -t 200102030405 one sub/two sub .
        echo own >../to/own
      args: {chdir: "{{ workdir }}"}
    - name: predict
      synchronize: {src: "{{ from }}", dest: "{{ to }}", delete: true}
      check_mode: true
      register: predicted
    - name: only what exists
      synchronize: {src: "{{ from }}sub/two", dest: "{{ to }}", existing_only: true}
    - name: send
      synchronize: {src: "{{ from }}", dest: "{{ to }}", delete: true, rsync_opts: "--no-motd,--exclude .git"}
      register: sent
    - name: send again
      synchronize: {src: "{{ from }}", dest: "{{ to }}", rsync_timeout: 30, partial: true, use_ssh_args: true, set_remote_user: false}
      register: again
    - name: the results
      assert:
        that:
          - predicted.stdout_lines | sort == sent.stdout_lines | sort
          - "'*deleting   own' in sent.stdout_lines"
          - "'f+++++++++ sub/two' in sent.msg"
          - "'cL+++++++++ link -> one' in sent.stdout_lines"
          - sent.msg == sent.stdout_lines | join(newline) ~ newline
          - sent.rc == 0 and '--delete-after' in sent.cmd
          - again.msg == '' and again.stdout_lines == [] and again.stdout is undefined
          - (to ~ 'skipped') is not exists and (to ~ 'own') is not exists
      vars: {newline: "\n"}
    - name: change content alone
      shell: echo eno >one && touch -t 200102030405 one
      args: {chdir: "{{ from }}"}
    - name: by size and time
      synchronize: {src: "{{ from }}", dest: "{{ to }}"}
    - name: by checksum
      synchronize: {src: "{{ from }}", dest: "{{ to }}", checksum: true}
    - name: link to the earlier copy
      synchronize: {src: "{{ from }}", dest: "{{ workdir }}/linked/", link_dest: "{{ to }}"}
      loop: [first, again]
    - name: parts of archive
      synchronize: {src: "{{ from }}", dest: "{{ workdir }}/parts/", archive: false, dirs: true, copy_links: true}
    - name: they took effect
      assert:
        that:
          - (workdir ~ '/linked/one') is same_file(to ~ 'one')
          - (workdir ~ '/parts/link') is not link and lookup('file', workdir ~ '/parts/link') == 'eno'
          - (workdir ~ '/parts/sub') is directory and (workdir ~ '/parts/sub/two') is not exists
    - name: a source that is not there
      synchronize: {src: "{{ workdir }}/absent", dest: "{{ to }}"}
      register: absent
      ignore_errors: true
    - name: delete without recursion
      synchronize: {src: "{{ from }}", dest: "{{ to }}", archive: false, delete: true}
      register: flat
      ignore_errors: true
    - name: the failures
      assert:
        that:
          - absent.rc == 23 and 'No such file or directory' in absent.msg and not absent.changed
          - flat.rc == 1 and absent.stdout_lines is undefined
