- hosts: h1
  gather_facts: false
  vars: {n: 3, text: "3", l: [1]}
  tasks:
    - set_fact: a=yes b=3 c="{{ n }}" d="{{ l }}" e='x y' f={{ n + 1 }} g=False
    - {name: kv, debug: {msg: x}, loop: ["{{ [a, b, c, d, e, f, g] }}"]}
    - set_fact: {a: "yes", b: "{{ text }}", c: "{{ n }}{{ n }}", d: "[{{ n }}]", e: " {{ l }}", f: "{{ l }}\n", g: "{% if n %}True{% endif %}", h: "{% if not n %}x{% endif %}"}
    - {name: mapping, debug: {msg: x}, loop: ["{{ [a, b, c, d, e, f, g, h] }}"]}
    - set_fact:
        "{{ 'dyn' }}_name": 1
        folded: >
          {{ l }}
        stripped: >-
          {% set out = [] %}{% for i in range(2) %}{{ out.append(i) }}{% endfor %}{{ out }}
        spaced: >-
          {% set out = [] -%}
          {% for i in range(2) -%}
          {%   set _ = out.append(i) -%}
          {% endfor -%}
          {{ out }}
        loose: |
          {% set out = [1] %}
          {{ out }}
    - {name: blocks, debug: {msg: x}, loop: ["{{ [dyn_name, folded, stripped, spaced, loose] }}"]}
    - {name: self, set_fact: {l: "{{ l + [2] }}", m: "{{ l }}"}}
    - {name: old value, debug: {msg: x}, loop: ["{{ [l, m] }}"]}
    - {name: bad name, set_fact: {"a-b": 1}, ignore_errors: true}
    - {name: no values, set_fact: {}, ignore_errors: true}
    - {name: cacheable, set_fact: {kept: 1, cacheable: true}, register: r}
    - {name: shape, debug: {msg: x}, loop: ["{{ ansible_facts.kept }}", "{{ r.ansible_facts }}"]}
    - {name: omitted, set_fact: {gone: "{{ omit }}", stays: {a: "{{ omit }}", b: 1}}}
    - {name: omit, debug: {msg: x}, loop: ["{{ gone is defined }}", "{{ stays }}"]}
