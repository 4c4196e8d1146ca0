- hosts: h1
  gather_facts: false
  roles: [acme.web.site]
  tasks:
    - {name: short, debug: {}, changed_when: true, notify: "site : changed"}
    - meta: flush_handlers
    - {name: full, debug: {}, changed_when: true, notify: "acme.web.site : changed"}
