# Each task's name holds the value that it sees.
- hosts: h1
  gather_facts: false
  vars:
    base: {a: 1}
    templated: "{{ base }}"
    below: {a: 1}
    broken: {a: 1}
    inner: {in: "{{ base }}", kept: "{{ base }}"}
    result: {mine: 1}
    inc: {play: 1}
    looped: {play: 1}
  tasks:
    - set_fact: {templated: {b: 2}, inner: {in: {b: 2}}, broken: text}
    - set_fact: {broken: {c: 3}}
    - {name: "a template below {{ templated | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "a template above {{ below | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}, vars: {below: "{{ {'b': 2} }}"}}
    - {name: "a template within {{ inner | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "text between {{ broken | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - {name: "text in a layer between {{ below | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}, vars: {below: text}}
    - {command: echo, register: result}
    - {debug: {msg: again}, register: result}
    - {name: "registered {{ [result.mine | default(0), result.rc | default(9), result.msg] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - set_fact: {result: {set: 1}}
    - {name: "set over registered {{ [result.set, result.rc | default(9)] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - set_fact: {looped: "{{ {item: looped.keys() | sort} }}"}
      loop: [a, b, c]
    - {name: "loop {{ looped | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - debug: {msg: judged}
      register: result
      changed_when: result.set is defined
    - set_fact: {looped: {d: 1}}
      changed_when: looped.play is defined
    - include_vars: {dir: layers}
    - {name: "folder {{ dir | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_vars: {dir: layers, name: named, hash_behaviour: replace}
    - {name: "folder, replace {{ named | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_vars: f.yml
    - include_vars: {file: g.yml, hash_behaviour: replace}
    - {name: "replace {{ inc | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_vars: {file: f.yml, hash_behaviour: merge}
    - {name: "merge {{ inc | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - include_vars: {file: "{{ item }}", name: inc2}
      loop: [f.yml, g.yml]
    - {name: "looped files {{ inc2 | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - set_fact: {cached: {a: 1}, cacheable: true}
    - set_fact: {cached: {b: 2}, cacheable: true}
    - {name: "cacheable {{ [cached, ansible_facts.cached] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - add_host: {name: new, added: {a: 1}}
    - add_host: {name: new, added: {b: 2}}
    - {name: "added {{ hostvars.new.added | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
    - set_fact: {given: "{{ {item: 1} }}"}
      loop: [a, b]
      delegate_to: h2
      delegate_facts: true
    - {name: "delegated {{ hostvars.h2.given | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
