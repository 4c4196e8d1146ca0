# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  vars: {x: {play: 1, last: play, in: {play: 1}, list: [play]}}
  tasks:
    - vars: {x: {block: 1, last: block, in: {block: 1}, list: [block]}}
      block:
        - vars: {x: {block2: 1, last: block2, in: {block2: 1}, list: [block2]}}
          block:
            - {name: "block {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
            - {name: "task {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}, vars: {x: {task: 1, last: task, in: {task: 1}, list: [task]}}}
        - include_tasks: outer.yml
          vars: {x: {include: 1, last: include, in: {include: 1}, list: [include]}}
        - import_tasks: inner.yml
          vars: {x: {import: 1, last: import, in: {import: 1}, list: [import]}}
    - include_role: {name: r}
      vars: {x: {include_role: 1, last: include_role, in: {include_role: 1}, list: [include_role]}}
    - include_tasks: inner.yml
      loop: [{item: 1}]
      loop_control: {loop_var: x, label: one}
    - debug: {msg: shown}
      loop: [{item: 1}]
      loop_control: {loop_var: x, label: "{{ x | to_json(sort_keys=true) }}"}
- hosts: h1
  gather_facts: false
  roles:
    - {role: r, x: {param: 1, last: param, in: {param: 1}, list: [param]}}
- hosts: h1
  gather_facts: false
  tasks:
    - import_role: {name: r}
      vars: {x: {import_role: 1, last: import_role, in: {import_role: 1}, list: [import_role]}}
- import_playbook: imported.yml
  vars: {x: {import_playbook: 1, last: import_playbook, in: {import_playbook: 1}, list: [import_playbook]}}
