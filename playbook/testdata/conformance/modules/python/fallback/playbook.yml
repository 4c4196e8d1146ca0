- hosts: h1
  gather_facts: false
  tasks:
    - {name: prepare, shell: "printf 'caf\\351\\n' >{{ workdir }}/latin"}
    - {name: an option that the native action refuses, replace: {path: "{{ workdir }}/latin", regexp: é, replace: è, encoding: latin-1}}
    - {name: async, file: {path: "{{ workdir }}/made", state: directory}, async: 30, poll: 1, register: made}
    - {name: "fails: an option that nothing has", stat: {path: /, bogus: 1}, ignore_errors: true, register: bogus}
    - {name: look, slurp: {src: "{{ workdir }}/latin"}, register: latin}
    - {name: on the controller, getent: {database: passwd, key: root}, delegate_to: localhost}
    - name: results
      assert:
        that:
          - latin.content == 'Y2Fm6Ao='
          - made.state == 'directory'
          - "'Unsupported parameters' in bogus.msg"
          - getent_passwd.root[1] == '0'
          - ansible_playbook_python is file
          - hostvars.localhost.ansible_python_interpreter == ansible_playbook_python
