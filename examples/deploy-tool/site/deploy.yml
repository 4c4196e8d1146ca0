- name: Deploy
  hosts: web
  gather_facts: false
  vars:
    home: "{{ root }}/{{ inventory_hostname }}"
  tasks:
    - name: Find the release
      find_release:
        version: "{{ version }}"
      register: release
      run_once: true
    - name: Make the folder
      file:
        path: "{{ home }}"
        state: directory
    - name: Configure
      template:
        src: app.conf.j2
        dest: "{{ home }}/app.conf"
      notify: Restart
  handlers:
    - name: Restart
      command: echo restarted
