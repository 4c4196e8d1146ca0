# The ansible_managed setting has fields of its own, and only template files see it.
- hosts: h1
  gather_facts: false
  tasks:
    - template: {src: both.j2, dest: "{{ workdir }}/both"}
    - slurp: {src: "{{ workdir }}/both"}
      register: written
    - assert:
        that:
          - (written.content | b64decode).splitlines() | unique | length == 1
          - lookup('template', 'both.j2').splitlines() | unique | length == 1
          - ansible_managed is undefined
    - name: A variable beats it
      assert: {that: "lookup('template', 'one.j2') | trim == '{file}'"}
      vars: {ansible_managed: "{file}"}
