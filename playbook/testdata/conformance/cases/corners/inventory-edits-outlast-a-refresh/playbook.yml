- hosts: web
  gather_facts: false
  tasks:
    - {name: fact, set_fact: {kept: 1}}
    - {name: add, add_host: {name: n1, groups: [dyn, made], a: 1}}
    - {name: add again, add_host: {name: n1, groups: other, a: 2}}
    - {name: edit a listed host, add_host: {name: h1, v: added}}
    - {name: join a listed host, add_host: {name: h3, groups: made}}
    - {name: own group, group_by: {key: "by_{{ inventory_hostname }}", parents: [parent]}}
    - {name: shared group, group_by: {key: made}, throttle: 1}
    - meta: refresh_inventory
    - name: nothing is lost
      assert:
        that:
          - groups.all == ['n1', 'h1', 'h2', 'gone', 'h3']
          - groups.made == ['n1', 'h3', 'h1', 'h2', 'gone']
          - group_names == ['by_' ~ inventory_hostname, 'made', 'parent', 'web']
          - hostvars.n1.group_names == ['dyn', 'made', 'other']
          - hostvars.n1.a == 2 and hostvars.h1.v == 'added' and of_group == 'file' and kept == 1
    - {name: still a member, group_by: {key: made}}
    - name: rewrite the source
      copy:
        dest: "{{ inventory_file }}"
        content: "[web]\nh1 v=new\nh2\nh4\n[db]\nn1 a=listed c=listed\n[all:vars]\nansible_connection=local\n"
      run_once: true
    - meta: refresh_inventory
    - name: add_host brings a host back, and group_by does not
      assert:
        that:
          - groups.all == ['h3', 'h1', 'h2', 'h4', 'n1']
          - groups.made == ['n1', 'h3', 'h1', 'h2']
          - "'by_gone' not in groups and 'gone' not in hostvars"
          - hostvars.n1.a == 2 and hostvars.n1.c == 'listed' and hostvars.h1.v == 'added'
          - ansible_play_hosts_all == ['h1', 'h2', 'h4']
- hosts: all
  gather_facts: false
  tasks:
    - {name: later play, debug: {}}
