- hosts: web
  gather_facts: false
  tasks:
    - {include_tasks: inner.yml, tags: wanted}
    - include_tasks: {file: inner.yml, apply: {tags: wanted}}
      tags: always
    - {import_tasks: inner.yml, tags: wanted, when: flag is undefined}
    - {include_tasks: inner.yml}
    - block:
        - include_tasks: inner.yml
      tags: wanted
      when: inventory_hostname == 'h2'
    - {include_role: {name: r}, tags: wanted}
    - {name: empty file, include_tasks: empty.yml, tags: wanted}
    - {name: never, debug: {msg: x}, tags: [never, wanted]}
    - {name: comma, debug: {msg: x}, tags: "a, wanted"}
    - {name: flush, meta: flush_handlers}
