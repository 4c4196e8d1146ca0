- hosts: h2
  gather_facts: false
  tasks:
    - {name: nothing new, add_host: {name: h3, groups: db}}
    - {name: unchanged, assert: {that: "ansible_play_hosts_all == ['h2']"}}
- hosts: web
  gather_facts: false
  serial: 1
  tasks:
    - {name: at the start, debug: {}, loop: "{{ ansible_play_hosts_all }}"}
    - name: add
      add_host: {name: "{{ item.0 }}-{{ inventory_hostname }}", groups: "{{ item.1 }}"}
      loop: [[inside, web], [outside, other]]
      loop_control: {label: "{{ item.0 }}"}
    - {name: all, debug: {}, loop: "{{ ansible_play_hosts_all }}"}
    - {name: left, debug: {}, loop: "{{ ansible_play_hosts }}"}
    - {name: batch, debug: {}, loop: "{{ ansible_play_batch }}"}
