- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: joined}
    - name: a group is in the play's order
      assert: {that: groups.joined == ansible_play_hosts}
- hosts: h1
  gather_facts: false
  tasks:
    - name: a repeated item changes nothing
      add_host: {name: "{{ item }}", any-name: 1}
      loop: [a, b, a]
    - group_by: {key: "{{ item }}"}
      loop: [x, x]
    - set_fact: {level: fact}
    - {name: a variable that is hidden, add_host: {name: h1, level: inventory}}
    - {name: is set only once, add_host: {name: h1, level: inventory}}
- hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {remembered: true}
- hosts: 127.0.0.1
  gather_facts: false
  tasks:
    - name: the implicit localhost is one host
      assert: {that: "remembered and hostvars['127.0.0.1'].remembered"}
