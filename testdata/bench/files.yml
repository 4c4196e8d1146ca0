# login.yml, and then a loop of 20 small files. The difference in time is the loop's.
- hosts: all
  gather_facts: false
  tasks:
    - {name: Command, command: uname -n}
    - name: Write small files
      copy: {content: "number = {{ item }}\n", dest: "{{ workdir }}/{{ item }}.conf", mode: "0644"}
      loop: "{{ range(20) | list }}"
