- hosts: web
  gather_facts: false
  handlers:
    - {name: there, debug: {msg: ran}, changed_when: true, notify: gone}
  tasks:
    - {name: notify, debug: {msg: changed}, changed_when: true, notify: [missing, there, late]}
    - {name: bring a handler too late, include_role: {name: r}}
