# The cache has h1 and h3. Each item is what the task sees.
- hosts: web
  gather_subset: ['!all', '!min', user]
  vars: {pairs: play}
  tasks:
    - name: cached
      debug: {msg: shown}
      loop: ["{{ [text | default(0), ansible_facts.nested | default(0), day | default(0) | type_debug, pairs, hostvars.h3.written | default(0)] | to_json }}"]
    - set_fact: {given: "{{ inventory_hostname }}", cacheable: true}
      delegate_to: h3
      delegate_facts: true
      run_once: true
    - meta: clear_facts
    - name: cleared
      debug: {msg: shown}
      loop: ["{{ [text | default(0), hostvars.h3.ansible_facts.given, q('fileglob', 'cache/*') | map('basename') | list] | to_json }}"]
- hosts: all
  gather_subset: ['!all', '!min', user]
  tasks: []
