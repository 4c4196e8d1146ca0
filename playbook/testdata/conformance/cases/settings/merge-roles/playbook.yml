# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  roles:
    - {role: top, x: {top_param: 1, last: top_param}}
- hosts: h1
  gather_facts: false
  roles:
    - {role: top, vars: {x: {top_entry: 1, last: top_entry}}}
  tasks:
    - {name: "after {{ [x, d] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
- hosts: h1
  gather_facts: false
  tasks:
    - vars: {x: {block: 1, last: block}}
      block:
        - include_role: {name: top, public: true, apply: {vars: {x: {applied: 1, last: applied}}}}
          vars: {x: {included: 1, last: included}}
        - include_role: {name: inc}
        - import_role: {name: low}
        - include_tasks: {file: one.yml, apply: {vars: {x: {applied: 1, last: applied}}}}
          vars: {x: {included: 1, last: included}}
    - {name: "public {{ [x, d] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
- hosts: h1
  gather_facts: false
  vars: {n: {play: 1}}
  vars_files: [names.yml, "by_{{ n.play }}{{ n.file }}.yml"]
  tasks:
    - import_tasks: "pick_{{ n.play * n.file }}.yml"
