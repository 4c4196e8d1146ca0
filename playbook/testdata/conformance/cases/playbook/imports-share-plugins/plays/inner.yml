- hosts: h1
  gather_facts: false
  roles: [acme.web.site]
  tasks:
    - name: the import's other keywords have no effect
      command: "true"
      notify: "site : restart"
