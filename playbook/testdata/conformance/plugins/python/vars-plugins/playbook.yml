- hosts: h1
  gather_facts: false
  roles: [r]
  tasks:
    - assert:
        that:
          - level == 'group_vars' and only == 'plugin' and on_host == 'host_vars'
          - templated == 'h1' and hostvars.h2.templated == 'h2' and hostvars.h3.templated is undefined
          - sealed == 'hunter2' and sealed is vault_encrypted
          - own_groups == ['all', 'web'] and members == ['h1', 'h2']
          - from_on and from_of_role and from_off is undefined
