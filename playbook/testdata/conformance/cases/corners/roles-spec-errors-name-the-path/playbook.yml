# What follows "unable to convert to TYPE" is left out, since Ansible quotes the value there.
- hosts: h1
  gather_facts: false
  vars:
    problems: "{{ checked.argument_errors | map('regex_replace', '(convert to [a-z]+):.*', '\\1') | list }}"
    spec:
      n: {type: int}
      size: {type: bytes}
      doc: {type: json}
      top:
        type: dict
        required_one_of: [[mid, s]]
        options:
          s: {}
          mid:
            type: list
            elements: dict
            mutually_exclusive: [[m1, m2]]
            required_if: [[ch, a, [m1, leaf]], [ch, b, [m1, m2], true]]
            required_by: {m2: [b]}
            options:
              leaf: {type: int, required: true}
              ch: {choices: [a, b]}
              many: {type: list, choices: [a, b]}
              numbers: {type: list, elements: int}
              b: {type: bool, aliases: [bb]}
              deep: {type: dict, options: {z: {required: true}}}
              m1: {}
              m2: {}
  tasks:
    - {name: right, validate_argument_spec: {argument_spec: "{{ spec }}", provided_arguments: {size: 1K, doc: [1]}}}
    - name: missing
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {mid: [{}, {leaf: 1, deep: {}}]}}
      register: checked
      ignore_errors: true
    - name: errors for missing
      assert: {that: problems == want}
      vars:
        want:
          - "missing required arguments: leaf found in top -> mid"
          - "missing required arguments: z found in top -> mid -> deep"
    - name: types and choices
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {mid: [{leaf: x, ch: z}]}, n: x}
      register: checked
      ignore_errors: true
    - name: errors for types and choices
      assert: {that: problems == want}
      vars:
        want:
          - "argument 'n' is of type str and we were unable to convert to int"
          - "argument 'leaf' is of type str found in 'top -> mid'. and we were unable to convert to int"
          - "value of ch must be one of: a, b, got: z found in top -> mid"
    - name: lists
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {mid: [{leaf: 1, many: [z, a, y], numbers: [x, 1]}]}}
      register: checked
      ignore_errors: true
    - name: errors for lists
      assert: {that: problems == want}
      vars:
        want:
          - "Elements value for option 'numbers' found in 'top -> mid' is of type str and we were unable to convert to int"
          - "value of many must be one or more of: a, b. Got no match for: z, y found in top -> mid"
    - name: unknown
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {mid: [{leaf: 1, odd: 1, bogus: 1}]}}
      register: checked
      ignore_errors: true
    - name: errors for unknown
      assert: {that: problems == want}
      vars:
        want:
          - "top.mid.bogus, top.mid.odd. Supported parameters include: b, ch, deep, leaf, m1, m2, many, numbers (bb)."
    - name: relations
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {mid: [{leaf: 1, m1: 1, m2: 1}, {leaf: 1, ch: a}, {leaf: 1, ch: b}, {leaf: 1, m2: 1, bb: true}]}}
      register: checked
      ignore_errors: true
    - name: errors for relations
      assert: {that: problems == want}
      vars:
        want:
          - "parameters are mutually exclusive: m1|m2 found in top -> mid"
          - "missing parameter(s) required by 'm2': b found in top -> mid"
          - "ch is a but all of the following are missing: m1 found in top -> mid"
          - "ch is b but any of the following are missing: m1, m2 found in top -> mid"
    - name: one of
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {top: {}}
      register: checked
      ignore_errors: true
    - name: errors for one of
      assert: {that: problems == want}
      vars:
        want:
          - "one of the following is required: mid, s found in top"
    - name: other types
      validate_argument_spec:
        argument_spec: "{{ spec }}"
        provided_arguments: {size: x, doc: 1, top: {mid: {leaf: 1}}}
      register: checked
      ignore_errors: true
    - name: errors for other types
      assert: {that: problems == want}
      vars:
        want:
          - "argument 'size' is of type str and we were unable to convert to bytes"
          - "argument 'doc' is of type int and we were unable to convert to json"
          - "argument 'mid' is of type dict found in 'top'. and we were unable to convert to list"
