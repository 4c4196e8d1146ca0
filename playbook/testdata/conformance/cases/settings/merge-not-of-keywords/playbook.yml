- hosts: h1
  gather_facts: false
  module_defaults:
    debug: {msg: {a: 1}}
  tasks:
    - {debug: {msg: {b: 2}}, register: shown}
    - set_stats: {data: {s: {a: 1}}}
    - assert:
        that:
          - "shown.msg == {'b': 2}"
          - "{'k': {'a': 1}} | combine({'k': {'b': 2}}) == {'k': {'b': 2}}"
          - lookup('config', 'DEFAULT_HASH_BEHAVIOUR') == 'merge'
