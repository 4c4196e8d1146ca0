# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  roles: [listed, second]
  tasks:
    - {name: "start {{ [q('varnames', '^[vd]_') | sort, role_names, ansible_role_names | sort] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_role: {name: included}
    - include_role: {name: public, public: true}
    - include_role: {name: private, public: false}
    - {name: "included {{ [q('varnames', '^[vd]_') | sort, role_names, ansible_role_names | sort] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - import_role: {name: imported}
    - import_role: {name: shown, public: true}
    - import_role: {name: hidden, public: false}
    - {name: "imported {{ [q('varnames', '^[vd]_') | sort, role_names, ansible_role_names | sort] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {debug: {msg: notify}, changed_when: true, notify: h}
