- hosts: h1
  gather_facts: false
  tasks:
    - include_role: {name: r}
    - include_role: {name: s, public: false}
    - assert: {that: [shown, hidden is undefined]}
