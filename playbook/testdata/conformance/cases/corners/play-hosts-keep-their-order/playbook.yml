- hosts: all
  gather_facts: false
  tasks:
    - add_host: {name: a0}
    - assert: {that: ["ansible_play_hosts == ['w2', 'w10', 'w1', 'a0']", ansible_play_hosts_all == ansible_play_hosts]}
