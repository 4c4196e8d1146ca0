# Whose files and trees are afterwards, and with which modes.
- hosts: h1
  gather_facts: false
  vars:
    volatile: [checksum, md5sum, dest, src, path, state, mode, owner, group, uid, gid, size, msg, handler, extract_results]
    fresh: >-
      rm -rf /w; mkdir -p /w/from/sub; cd /w; echo run >from/run; echo y >from/sub/key;
      chmod 711 from/run; chmod 600 from/sub/key; chmod 750 from/sub; chmod 775 from;
    look: cd /w; find to -printf '%p %u %m\n' | sort
    twice: [first, second]
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - module: copy
          before: "{{ fresh }} mkdir -p to/etc/app to/spool"
          do: {src: tree/, dest: /w/to, owner: daemon, directory_mode: "0701", local_follow: false}
        - {module: copy, before: "{{ fresh }}", do: {src: /w/from/, dest: /w/to, remote_src: true, mode: "0755", owner: daemon}}
        - {module: copy, before: "{{ fresh }}", do: {src: /w/from/, dest: /w/to, remote_src: true}}
        - {module: copy, before: "{{ fresh }}", do: {src: /w/from/, dest: /w/to/, remote_src: true, directory_mode: "0701"}, runs: [first]}
        - {module: copy, before: "{{ fresh }} mkdir to", do: {src: /w/from, dest: /w/to, remote_src: true, mode: o-rx, owner: daemon}}
        - {module: copy, before: "{{ fresh }} mkdir to; touch to/run", do: {src: /w/from/, dest: /w/to, remote_src: true, mode: preserve}}
        - {module: copy, before: "{{ fresh }} mkdir to", do: {src: /w/from/, dest: /w/to, remote_src: true, force: false}}
        - {module: copy, before: "{{ fresh }} touch to", do: {src: /w/from/sub/key, dest: /w/to, remote_src: true}}
        - {module: copy, before: "{{ fresh }} touch to", do: {src: /w/from/run, dest: /w/to, remote_src: true, mode: g+w}}
        - {module: copy, before: "{{ fresh }} touch to; chmod 6755 to", do: {content: x, dest: /w/to, owner: daemon}}
        - {module: copy, before: "{{ fresh }} touch to; chmod 6755 to", do: {content: x, dest: /w/to, owner: root}}
        - module: copy
          before: "{{ fresh }} mkdir -p to/app; ln -s /w/from/run to/app/conf"
          do: {src: tree/etc/, dest: /w/to, follow: true}
          look: cat /w/from/run; stat -c %F /w/to/app/conf
        - module: unarchive
          before: "{{ fresh }} mkdir to; tar cf a.tar from"
          do: {src: /w/a.tar, dest: /w/to, remote_src: true, extra_opts: [--strip-components=1], owner: daemon, mode: "0750"}
          runs: "{{ twice }}"
        - module: unarchive
          before: "{{ fresh }} mkdir to; tar cf a.tar from"
          do: {src: /w/a.tar, dest: /w/to, remote_src: true, extra_opts: [--strip-components=1]}
          runs: "{{ twice }}"
        - module: unarchive
          before: "{{ fresh }} mkdir -p to/from/sub; tar cf a.tar from/sub/key"
          do: {src: /w/a.tar, dest: /w/to, remote_src: true, owner: daemon, mode: "0700"}
          runs: "{{ twice }}"
        - {module: file, before: "{{ fresh }} touch to", do: {path: /w/to/, state: absent}}
        - {module: file, before: "{{ fresh }} ln -s from/run to", do: {path: /w/to/, state: absent}}
        - {module: file, before: "{{ fresh }}", do: {path: /w/to/, state: touch}}
