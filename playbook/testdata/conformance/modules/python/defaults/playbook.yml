- hosts: h1
  gather_facts: false
  tasks:
    - module_defaults:
        group/my.tools.large: {a: large, b: large, c: large}
        my.tools.one: {b: own}
      block:
        - {name: one, my.tools.one: {c: task}, register: one}
        - {name: two, my.tools.two: , register: two}
        - {name: outside, my.tools.outside: , register: outside}
        - {name: redirected, my.tools.former: , register: former}
        - {name: short, one: , register: short, collections: [my.tools]}
        - {name: inner, my.tools.two: , register: inner, module_defaults: {group/my.tools.large: {a: inner}}}
    - {name: a builtin, ping: , register: ping, module_defaults: {group/my.tools.large: {data: grouped}}}
    - name: given
      debug:
      loop: "{{ [one, two, outside, former, short, inner] | map(attribute='given') | map('dictsort') | map('flatten') | map('join', ' ') + [ping.ping] }}"
    - {name: short and full names, ini_file: {option: a, value: b}, register: ini, module_defaults: {community.general.ini_file: {path: "{{ workdir }}/a.ini"}}}
    - {name: results, assert: {that: "ini.path == workdir + '/a.ini'"}}
