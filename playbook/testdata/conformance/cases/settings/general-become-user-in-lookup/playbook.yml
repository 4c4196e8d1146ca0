- hosts: h1
  gather_facts: false
  tasks:
    - name: a method's own user is not the general setting
      assert: {that: "lookup('config', 'DEFAULT_BECOME_USER') == 'general'"}
