- hosts: h1
  gather_facts: false
  vars:
    settings: {port: 80, name: "{{ nope }}", more: [1, "{{ neither }}"]}
  tasks:
    - name: Only the undefined members are marked
      debug: var=settings
      register: shown
    - assert:
        that:
          - shown.settings.port == 80
          - shown.settings.name == "<< error 1 - 'nope' is undefined >>"
          - shown.settings.more == [1, "<< error 2 - 'neither' is undefined >>"]
    - name: A subscript past the end finds no host
      assert:
        that: query('inventory_hostnames', 'web[5]') == []
