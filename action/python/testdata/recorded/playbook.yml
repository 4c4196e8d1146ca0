# Runs each module in check mode, for real, again, and in reverse, and writes what
# was registered to the file that the variable "out" names.
- hosts: machine
  gather_facts: false
  become: true
  diff: true
  vars:
    results: {}
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
  tasks:
    - include_tasks:
        file: modules.yml
        apply: {check_mode: "{{ pass.check }}"}
      loop:
        - {name: 1 check, check: true, state: present}
        - {name: 2 first, check: false, state: present}
        - {name: 3 second, check: false, state: present}
        - {name: 4 check removal, check: true, state: absent}
        - {name: 5 removal, check: false, state: absent}
      loop_control: {loop_var: pass}
    - copy: {content: "{{ results | to_nice_json }}\n", dest: "{{ out }}", mode: "0644"}
      delegate_to: localhost
      become: false
      diff: false
