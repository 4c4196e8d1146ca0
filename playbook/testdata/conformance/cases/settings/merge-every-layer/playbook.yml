# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  vars: {x: {play: 1, last: play, in: {play: 1}, list: [play]}}
  vars_files: [one.yml, two.yml]
  roles:
    - {role: r, x: {param: 1, last: param, in: {param: 1}, list: [param]}, vars: {x: {entry: 1, last: entry, in: {entry: 1}, list: [entry]}}}
    - o
  tasks:
    - {name: "play {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "extra {{ e | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_vars: included.yml
    - include_vars: included2.yml
    - set_fact: {x: {set1: 1, last: set1, in: {set1: 1}, list: [set1]}}
    - set_fact: {x: {set2: 1, last: set2, in: {set2: 1}, list: [set2]}}
    - {name: "set {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "hostvars {{ hostvars.h1.x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "other host {{ hostvars.h2.x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "vars {{ lookup('vars', 'x') | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
