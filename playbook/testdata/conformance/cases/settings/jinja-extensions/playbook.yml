- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - name: do
      debug: {msg: shown}
      loop: ["{% set l = [] %}{% do l.append(1) %}{% do l.append(2), l.append(3) %}{{ l }}"]
    - name: break
      debug: {msg: shown}
      loop: ["{% for i in range(5) %}{% if i == 2 %}{% break %}{% endif %}{{ i }},{% endfor %}end"]
    - name: continue
      debug: {msg: shown}
      loop: ["{% for i in range(4) %}{% if i is odd %}{% continue %}{% endif %}{{ i }}:{{ loop.index }},{% endfor %}"]
    - name: nested
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{% for j in 'xy' %}{{ i }}{{ j }}{% break %}{% endfor %};{% endfor %}"]
    - name: break and else
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% break %}{% else %}else{% endfor %}."]
    - name: late break and else
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% if i == 'b' %}{% break %}{% endif %}{% else %}else{% endfor %}."]
    - name: continue and else
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% continue %}{% else %}else{% endfor %}."]
    - name: in an inner else
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% for j in [] %}{% else %}{% break %}{% endfor %}x{% endfor %}."]
    - name: in with
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{% with j = i %}{{ j }}{% break %}{% endwith %}x{% endfor %}."]
    - name: in set
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% set j %}y{% break %}{% endset %}x{% endfor %}."]
    - name: in filter
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{{ i }}{% filter upper %}y{% continue %}{% endfilter %}x{% endfor %}."]
    - name: recursive
      debug: {msg: shown}
      loop: ["{% for i in [1, [2, 0, 3], 4] recursive %}{% if i == 0 %}{% break %}{% endif %}{{ loop(i) if i is iterable else i }},{% endfor %}"]
    - name: filtered
      debug: {msg: shown}
      loop: ["{% for i in range(9) if i is even %}{{ i }}{% if loop.index == 2 %}{% break %}{% endif %}{% endfor %}."]
    - name: do undefined
      debug: {msg: shown}
      loop: ["{% do missing %}."]
    - name: do on undefined
      debug: {msg: shown}
      loop: ["{% do missing.append(1) %}."]
    - name: do with an undefined argument
      debug: {msg: shown}
      loop: ["{% set l = [] %}{% do l.append(missing) %}."]
    - name: no loop
      debug: {msg: shown}
      loop: ["{% break %}."]
    - name: only else
      debug: {msg: shown}
      loop: ["{% for i in [] %}{% else %}{% break %}{% endfor %}."]
    - name: in a macro
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{% macro m() %}{% break %}{% endmacro %}{% endfor %}."]
    - name: in a block
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{% block b %}{% break %}{% endblock %}{% endfor %}."]
    - name: else of a recursive loop
      debug: {msg: shown}
      loop: ["{% for i in 'ab' %}{% for j in [] recursive %}{% else %}{% break %}{% endfor %}{% endfor %}."]
    - name: file
      debug: {msg: shown}
      loop: ["{{ lookup('template', 'outer.j2') | trim }}"]
