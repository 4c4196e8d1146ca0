- hosts: all
  gather_facts: false
  tasks:
    - name: an item that cannot be evaluated is ignored, and the others run
      include_tasks: "{{ item.file }}"
      loop: [{file: fine.yml}, {}]
      ignore_errors: true
    - name: a missing file is not ignored
      include_tasks: missing.yml
      ignore_errors: true
      when: inventory_hostname == 'h1'
    - name: nor is a missing role
      include_role: {name: missing}
      ignore_errors: true
      when: inventory_hostname == 'h2'
    - {name: goes on, debug: }
