# What file and the line edits register for links, trailing slashes and missing paths.
- hosts: h1
  gather_facts: false
  tasks:
    - name: prepare
      shell: echo a > f; chmod 644 f; mkdir d; ln -s f l; ln -s d ld; pwd -P
      args: {chdir: "{{ workdir }}"}
      register: real
    - name: a link with no state
      file: {path: "{{ workdir }}/l", mode: "0600"}
      register: link
    - name: a folder through a link
      file: {path: "{{ workdir }}/ld", state: directory}
      register: through
    - name: a trailing slash
      file: {path: "{{ workdir }}/new/", state: directory}
      register: slash
    - name: nothing to remove
      file: {path: "{{ workdir }}/absent", state: absent}
      register: gone
    - name: "fails: touch with no folder"
      file: {path: "{{ workdir }}/absent/f", state: touch}
      ignore_errors: true
    - name: a line and a mode
      lineinfile: {path: "{{ workdir }}/f", line: b, mode: "0640"}
      register: both
    - name: "fails: no file for the line"
      lineinfile: {path: "{{ workdir }}/absent", line: b}
      register: missing
      ignore_errors: true
    - name: an empty block still creates the file
      blockinfile: {path: "{{ workdir }}/block", block: "", create: true}
      register: block
    - name: the empty block again
      blockinfile: {path: "{{ workdir }}/block", block: "", create: true}
    - name: results
      assert:
        that:
          - link.state == 'link' and link.src == 'f' and link.dest == workdir ~ '/l'
          - through.path == real.stdout ~ '/d' and slash.path == workdir ~ '/new/'
          - gone.state == 'absent' and gone.mode is undefined and gone.uid is undefined
          - both.msg == 'line added and ownership, perms or SE linux context changed'
          - missing.msg == 'Destination ' ~ workdir ~ '/absent does not exist !' and missing.rc == 257
          - block.msg == 'File created'
