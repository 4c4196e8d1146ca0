- hosts: web
  gather_facts: false
  tasks:
    - setup: {gather_subset: "!all,!min"}
      when: inventory_hostname == 'h1'
    - gather_facts: {gather_subset: "!all,!min"}
      when: inventory_hostname == 'h2'
- hosts: all
  gather_subset: "!all,!min"
  run_once: true
- hosts: all
  gather_facts: true
  gather_subset: "!all,!min"
  tasks:
    - {meta: clear_facts}
- hosts: h3
  gather_subset: "!all,!min"
