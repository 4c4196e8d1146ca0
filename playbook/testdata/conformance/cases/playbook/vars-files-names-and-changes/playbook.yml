- hosts: web
  gather_facts: false
  vars: {which: play}
  vars_files:
    - missing.yml
    - "{{ which }}.yml"
    - "{{ inventory_hostname }}.yml"
    - "{{ workdir }}/later.yml"
  tasks:
    - name: a missing file is passed over
      assert: {that: "(own is defined) == (inventory_hostname == 'h1')"}
    - set_fact: {which: fact}
    - name: names see neither set_fact nor a task's variables
      assert: {that: source == 'play'}
      vars: {which: task}
    - include_tasks: rewrite.yml
      loop: [1, 22]
