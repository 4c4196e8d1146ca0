- hosts: h1
  gather_facts: false
  vars:
    port: 80
    partial: {port: 80, owner: "{{ ghost }}"}
    dangling: "{{ ghost }}"
    unreadable: "{{ lookup('file', 'absent') }}"
  tasks:
    - name: a failure that is never used
      assert:
        that:
          - port | default(unreadable) == 80
          - port | default(lookup('file', 'absent')) == 80
          - true | ternary(1, unreadable | upper) == 1
    - name: a failure is not undefined
      debug: {msg: "{{ unreadable | default('x') }}"}
      ignore_errors: true
    - name: defaults
      assert:
        that:
          - lookup('env', 'PATH', default=undef()) is string
          - lookup('env', 'DROVER_UNSET', default=undef()) is undefined
          - lookup('env', 'DROVER_UNSET', default=none) == ''
          - lookup('env', 'DROVER_UNSET', default=omit) == omit
          - lookup('vars', 'ghost', default=omit) == omit
          - lookup('vars', 'dangling', default=1) is undefined
          - query('vars', 'ghost', 'port') | select('defined') == [80]
          - lookup('ini', 'x', section='s', file='t.ini', default=none) == ''
          - lookup('csvfile', 'x', file='t.tsv', default=omit) == omit
    - name: errors of a variable are not the lookup's to ignore
      debug: {msg: "{{ lookup('vars', 'unreadable', errors='ignore') }}"}
      ignore_errors: true
    - name: template_vars are lazy
      assert:
        that: "lookup('template', 'port.j2', template_vars={'site': partial}) == 80"
    - name: ini terms have no quoting
      assert:
        that:
          - lookup('ini', 'x section=s file=t.ini default=two words') == 'two words'
          - lookup('ini', 'x default="a" section=s file=t.ini') == '"a"'
          - lookup('ini', 'my  key section=s file=t.ini') == '3'
    - name: fileglob has Python's brackets
      assert:
        that:
          - query('fileglob', 'conf/[^a]*') | map('basename') == ['a.conf']
          - query('fileglob', 'conf/[]a-]*') | map('basename') == ['a.conf']
          - query('fileglob', 'conf/[!a]*') | map('basename') == ['b[1].conf']
          - query('fileglob', 'conf/b[1].conf') == []
          - query('fileglob', 'conf/b[*') | length == 1
    - name: flattened
      assert:
        that:
          - query('community.general.flattened', [1, [none]], 2) == [1, none, 2]
          - query('community.general.flattened', 1, 'None', 2) == [1]
    - name: paths last for the names that follow
      debug: {msg: "{{ item }}"}
      loop_control: {label: "{{ item | basename }}"}
      with_first_found: [absent, {paths: [vars]}, found.yml]
    - name: a later dictionary ends skip
      debug: {msg: "{{ item }}"}
      with_first_found: [{files: [absent], skip: true}, {files: [absent]}]
      ignore_errors: true
    - name: templates in terms
      set_fact:
        nested: "{{ query('list', {'a': '{{ port }}'}, '{{ port }}' if true else 1, ghost | default('{{ port }}')) }}"
    - name: were rendered
      assert:
        that: "nested == [{'a': 80}, 80, 80]"
