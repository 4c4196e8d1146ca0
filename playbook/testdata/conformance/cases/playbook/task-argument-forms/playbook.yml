- hosts: h1
  gather_facts: false
  ignore_errors: true
  vars: {opts: {msg: from-dict}, word: "a b", mod: debug, eq: "x=y"}
  tasks:
    - {name: whole, debug: "{{ opts }}", register: a}
    - {name: args keyword, debug: , args: "{{ opts }}", register: b}
    - {name: spaces, debug: "msg={{ word }}", register: c}
    - {name: equals, debug: "msg={{ eq }}", register: d}
    - {name: action, action: "{{ mod }} msg='q {{ word }}'", register: e}
    - {name: action map, action: {module: debug, msg: m}, register: f}
    - {name: filter, debug: "msg={{ word | replace(' ', '=') }}", register: g}
    - {name: escapes, debug: 'msg="a\tb\"c"', register: h}
    - name: multi-line
      debug: >
        msg="one
        two"
      register: i
    - {name: values, debug: {msg: x}, loop: "{{ [a, b, c, d, e, f, g, h, i] | map(attribute='msg', default='-') | map('to_json') }}"}
    - {name: command kv, command: "echo {{ eq }} chdir=/ creates=/nothing a=b", register: a}
    - {name: shell quotes, shell: "echo 'chdir=/' \"it's\"", register: b}
    - name: shell block
      shell: |
        # fine
        echo 'one
          two'
        echo "it's"
      register: c
    - {name: shell args, shell: pwd, args: {chdir: /}, register: d}
    - {name: cmd and argv, command: {argv: [echo, 1, true]}, register: e}
    - {name: values, debug: {msg: x}, loop: "{{ [a, b, c, d, e] | map(attribute='stdout', default='-') | map('to_json') }}"}
