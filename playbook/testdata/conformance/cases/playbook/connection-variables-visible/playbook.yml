- hosts: h1
  gather_facts: false
  remote_user: someone
  tasks:
    - name: defaults
      debug: {msg: "{{ lookup('vars', item) }}"}
      register: r
      ignore_errors: true
      loop: [ansible_host, ansible_user, ansible_ssh_user, ansible_ssh_host, ansible_port, ansible_become, ansible_become_user, ansible_timeout, ansible_shell_executable, ansible_play_name]
    - {name: values, debug: {msg: x}, loop: "{{ r.results | reject('failed') | map(attribute='msg') }}"}
    - {name: in a condition, debug: {msg: x}, when: ansible_host == 'h1' and ansible_user == 'someone'}
    - {name: not in a loop, debug: {msg: x}, loop: ["{{ ansible_host is defined }}", "{{ hostvars.h1.ansible_host is defined }}"]}
    - {name: the delegate's, assert: {that: ansible_host == 'h2'}, delegate_to: h2}
    - {name: a variable wins, assert: {that: ansible_user == 'old' and ansible_host == 'there'}, vars: {ansible_ssh_user: old, ansible_host: there}}
