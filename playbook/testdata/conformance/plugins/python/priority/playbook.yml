- hosts: h1
  gather_facts: false
  roles: [one, two]
  tasks:
    - name: the playbook's folder comes first, then roles, then the settings
      assert:
        that:
          - 1 | beside_role == 'filter_plugins/m' and 1 | beside_configured == 'filter_plugins/m'
          - 1 | two_roles == 'roles/one/filter_plugins/n' and 1 | role_configured == 'roles/one/filter_plugins/n'
          - 1 | later_file == 'filter_plugins/m' and 1 | earlier_file == 'filter_plugins/a'
          - 1 | same_file_name == 'roles/two/filter_plugins/m' and 1 | only_configured == 'configured/inner/c'
          - lookup('own') == 'lookup_plugins/own'
    - name: builtins are replaced, except by their full names
      assert:
        that:
          - "'a' | upper == 'filter_plugins/m' and 'a' | ansible.legacy.to_json == 'filter_plugins/m'"
          - "'a' | ansible.builtin.upper == 'A' and 'A' | lower == 'a'"
          - lookup('env', 'NO_SUCH') == 'lookup_plugins/env' and lookup('ansible.builtin.env', 'NO_SUCH') == ''
    - assert: {that: "item == 'roles/one/lookup_plugins/items'"}
      with_items: [1, 2]
    - {ping: , register: own}
    - {ansible.builtin.ping: , register: builtin}
    - {debug: {var: some.name}, register: shown}
    - name: template hands its work to the project's copy
      template: {src: answer.j2, dest: "{{ workdir }}/answer"}
      register: rendered
    - assert:
        that:
          - own.ping == "the project's" and builtin.ping == 'pong' and shown.asked == 'some.name'
          - rendered.would_copy == "42 on h1\n"
    - include_role: {name: late}
    - name: a role that is included brings its plugins
      assert: {that: "'A' | lower == 'roles/late/filter_plugins/l'"}
