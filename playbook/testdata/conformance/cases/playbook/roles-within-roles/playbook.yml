- hosts: h1
  gather_facts: false
  roles: [listed]
  tasks:
    - include_role: {name: parent}
    - {debug: , changed_when: true, notify: all}
    - name: a role is exposed after those that it imports
      assert: {that: last == 'outer'}
    - import_role: {name: outer}
  handlers:
    - {name: of the play, debug: , listen: all}
