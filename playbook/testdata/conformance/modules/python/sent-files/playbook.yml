# Each task has an option that only the module has, and a file on the controller.
- hosts: h1
  gather_facts: false
  tasks:
    - {name: predicted, template: {src: conf.j2, dest: "{{ workdir }}/predicted", unsafe_writes: true}, check_mode: true}
    - {name: template, template: {src: conf.j2, dest: "{{ workdir }}/conf", mode: "0600", unsafe_writes: true}, loop: [1, 2]}
    - {name: content, copy: {content: {a: 1}, dest: "{{ workdir }}/json", unsafe_writes: true}, loop: [1, 2]}
    - {name: into a folder, copy: {src: one, dest: "{{ workdir }}/", unsafe_writes: true}, loop: [1, 2]}
    - {name: a folder, copy: {src: tree, dest: "{{ workdir }}", unsafe_writes: true}, loop: [1, 2]}
    - {name: its contents, copy: {src: tree/, dest: "{{ workdir }}/contents", unsafe_writes: true}, loop: [1, 2]}
    - {name: assemble, assemble: {src: parts, remote_src: false, dest: "{{ workdir }}/whole", unsafe_writes: true}, loop: [1, 2]}
    - {name: pack, command: "tar -cf {{ playbook_dir }}/files/a.tar -C {{ playbook_dir }}/files parts", delegate_to: localhost}
    - {name: unarchive, unarchive: {src: a.tar, dest: "{{ workdir }}", creates: "{{ workdir }}/parts", unsafe_writes: true}, loop: [1, 2]}
    - {name: "fails: no such file", copy: {src: absent, dest: "{{ workdir }}/", unsafe_writes: true}, ignore_errors: true}
    - {name: look, shell: "cd {{ workdir }}; grep -r . | sort; stat -c %a conf", register: look}
    - {name: files, debug: , loop: "{{ look.stdout_lines }}"}
