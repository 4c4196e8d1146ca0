- hosts: h1
  gather_facts: false
  tasks:
    - name: read facts with references
      setup: {fact_path: "{{ playbook_dir }}/good", gather_subset: ["!all", "!min", local]}
    - name: they are expanded
      assert: {that: "ansible_local.site == {'disk': {'base': '/srv', 'level': '90%', 'note': '/srv at 90%'}}"}
    - name: read facts with a lone percent sign
      setup: {fact_path: "{{ playbook_dir }}/bad", gather_subset: ["!all", "!min", local]}
      register: bad
    - name: the file gives no values
      assert: {that: bad.ansible_facts.ansible_local.site.disk is undefined}
