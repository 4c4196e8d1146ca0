- hosts: h1
  gather_facts: false
  tasks:
    - {name: look, stat: {dest: "{{ workdir }}/{{ item }}"}, loop: [a, b], register: looked}
    - {name: look once, stat: {path: /}, register: once}
    - {name: say, debug: {}, loop: [a], register: said}
    - {name: tasks, include_tasks: steps.yml, register: tasks}
    - {name: role, include_role: {name: r, tasks_from: more}, register: role}
    - name: what they were given
      assert:
        that:
          - looked.results | map(attribute='invocation.module_args.path') | map('basename') | list == ['a', 'b']
          - looked.results[0].invocation.module_args.dest == workdir ~ '/a'
          - once.invocation is undefined and said.results[0].invocation is undefined
          - tasks.include == 'steps.yml' and tasks.include_args == {}
          - "role.include_args == {'name': 'r', 'tasks_from': 'more'}"
