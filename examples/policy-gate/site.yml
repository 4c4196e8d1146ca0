- hosts: web1
  gather_facts: false
  vars:
    admin: root
  tasks:
    - name: Look around
      command: uname

    - name: Touch the database
      command: echo migrated
      delegate_to: db1

    - name: Become root through a variable
      command: id
      become: true
      become_user: "{{ admin }}"
      failed_when: false
