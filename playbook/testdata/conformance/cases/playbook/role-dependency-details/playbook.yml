- hosts: h1
  gather_facts: false
  roles:
    - {role: app, tags: app}
    - {role: other, when: true}
    - role: "{{ playbook_dir }}/elsewhere/pathed"
    - nested/deep
  tasks:
    - include_role: {name: app}
    - include_role: {name: base, allow_duplicates: false}
    - import_role: {name: base, allow_duplicates: false}
    - include_role: {name: base, defaults_from: alt, vars_from: alt.yml}
