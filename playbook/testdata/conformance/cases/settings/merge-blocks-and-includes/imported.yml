- hosts: h1
  gather_facts: false
  vars: {x: {play: 1, last: play, in: {play: 1}, list: [play]}}
  tasks:
    - {name: "imported play {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
