- hosts: h1
  gather_facts: false
  vars: {of_play: 1}
  tasks:
    - {name: not delegated, assert: {that: ansible_delegated_vars is undefined}}
    - name: the delegate's variables
      assert:
        that:
          - own == 1 and ansible_delegated_vars.h3.own == 3 and ansible_delegated_vars.h3.of_play == 1
          - ansible_delegated_vars.h3.ansible_host == '127.0.0.3' and ansible_delegated_vars.h3.inventory_hostname == 'h1'
      delegate_to: h3
      when: ansible_delegated_vars is defined
    - name: one for each item
      assert: {that: "ansible_delegated_vars | list == [item] and ansible_delegated_vars[item].ansible_host == item"}
      delegate_to: "{{ item }}"
      loop: [h2, unlisted]
