- hosts: h1
  gather_facts: false
  tasks:
    - include_role: {name: r}
      loop: [absent, present]
      loop_control: {loop_var: state}
    - include_tasks: outer.yml
      loop: [a, b]
      loop_control: {loop_var: side}
    - include_tasks: by_run.yml
    - import_tasks: "v{{ ansible_version.major }}.yml"
