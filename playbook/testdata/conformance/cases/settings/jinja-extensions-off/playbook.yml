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
    - name: not reached
      debug: {msg: shown}
      loop: ["{% if false %}{% do 1 %}{% endif %}."]
    - name: file
      debug: {msg: shown}
      loop: ["{{ lookup('template', 'outer.j2') | trim }}"]
