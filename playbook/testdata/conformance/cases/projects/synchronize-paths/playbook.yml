- hosts: h1
  gather_facts: false
  roles: [base]
  tasks:
    - include_tasks: more/tasks.yml
    - name: send with and without a slash
      ansible.builtin.synchronize: {src: "{{ item.src }}", dest: "{{ workdir }}/{{ item.dest }}"}
      loop:
        - {src: both, dest: folder}
        - {src: both/, dest: content}
        - {src: ./both/., dest: dot}
        - {src: beside/., dest: lost}
        - {src: ./, dest: here}
        - {src: ../beside/, dest: up}
        - {src: beside/where, dest: 'it''s a "file"'}
    - name: they arrived
      assert:
        that:
          - lookup('file', workdir ~ '/folder/both/where') == 'files/both'
          - lookup('file', workdir ~ '/content/where') == 'files/both'
          - lookup('file', workdir ~ '/dot/where') == 'files/both'
          - lookup('file', workdir ~ '/lost/beside/where') == 'beside'
          - lookup('file', workdir ~ '/here/shared/where') == 'files/shared'
          - lookup('file', workdir ~ '/up/where') == 'beside'
          - lookup('file', workdir ~ "/it's a " ~ '"file"') == 'beside'
    - name: the environment is expanded
      synchronize: {src: beside/, dest: "{{ workdir }}/$PLACE", rsync_opts: ["--exclude=$LEFT"]}
      environment: {PLACE: expanded, LEFT: where}
    - name: within the host
      synchronize: {src: "{{ workdir }}/content/", dest: "{{ workdir }}/within", mode: pull}
      delegate_to: "{{ inventory_hostname }}"
    - name: these too
      assert:
        that:
          - (workdir ~ '/expanded') is directory
          - (workdir ~ '/expanded/where') is not exists
          - (workdir ~ '/within/where') is file
