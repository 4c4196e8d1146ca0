- hosts: h1
  gather_facts: false
  roles: [first, second]
- hosts: h1
  gather_facts: false
  tasks:
    - {name: an earlier play's role, roles_only: , register: later}
    - {name: a builtin's name, ping: , register: own}
    - {name: the builtin, ansible.builtin.ping: , register: builtin}
    - {name: redirected, my.tools.former: , register: former}
    - {name: redirected to a builtin, my.tools.core: , register: core}
    - {name: in a folder, my.tools.deep.inner: , register: inner}
    - {name: short, tool: , register: tool, collections: [my.tools]}
    - {name: short and a builtin's, stat: , register: stat, collections: [my.tools]}
    - name: origins
      debug:
      loop: "{{ [first_twice, second_twice, first_only, second_only, later, own, builtin, former, core, inner, tool, stat] }}"
      loop_control: {label: "{{ item.origin | default(item.ping) }}"}
