- hosts: h1
  gather_facts: false
  ignore_errors: true
  vars: {n: 1, l: [a], checks: ["n == 1", "l | length == 2"], name_: n}
  tasks:
    - {name: string, assert: {that: "n == 1"}, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ r.msg }}"]}
    - {name: kv, assert: that='n == 2' msg=nope, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ [r.msg, r.assertion, r.evaluated_to] }}"]}
    - {name: from a variable, assert: {that: "{{ checks }}"}}
    - {name: braces, assert: {that: "{{ n == 1 }}"}}
    - {name: embedded braces, assert: {that: "{{ n }} == 1"}}
    - {name: quoted braces, debug: {msg: x}, when: "'{{ n }}' == '1'"}
    - {name: not boolean, assert: {that: l}}
    - {name: list message, assert: {that: false, fail_msg: [a, "b{{ n }}"]}, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ r.msg }}"]}
    - {name: lazy message, assert: {that: true, fail_msg: "{{ nothing }}"}}
    - {name: var, debug: var=l, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ r | dict2items | sort(attribute='key') }}"]}
    - {name: var undefined, debug: {var: nothing.x}}
    - {name: var templated, debug: {var: "{{ name_ }}"}}
    - {name: both, debug: {var: n, msg: x}}
    - {name: verbose, debug: {msg: x, verbosity: 1}, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ r is skipped }}"]}
    - {name: no arguments, debug: , register: r}
    - {name: fail default, fail: , register: f}
    - {name: shape, debug: {msg: x}, loop: ["{{ r.msg }}", "{{ f.msg }}"]}
    - {name: changed debug, debug: {msg: x}, changed_when: true}
