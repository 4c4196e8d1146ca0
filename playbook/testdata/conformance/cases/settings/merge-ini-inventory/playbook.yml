# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  tasks:
    - {name: "host {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "group {{ y | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
