- hosts: h1
  gather_facts: false
  vars:
    ordered: {z: 1, a: 2, m: 3}
    partly: {fine: "{{ 1 + 1 }}", broken: "{{ nowhere }}"}
    chained: "{{ ordered | keys_of }}"
    day: 2024-01-02
    sealed: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      36653161313537643432383732626137396330633133353463393235663136623131393331373932
      6438623130643061316264653939393835303063313435300a656566616237313961656139313035
      36633934343236333434656562303534333962666361343361646630663238393565313861636663
      6662363364656664320a323462343836333364653363363839643632663865333931343164393730
      6534
  tasks:
    - name: types arrive
      assert:
        that:
          - "[true, 1, 1.0, 'a', none, [1], {'a': 1}, day] | map('kind') == ['bool', 'int', 'float', 'str', 'None', 'list', 'dict', 'date']"
          - (ordered | dictsort)[0] | kind == 'tuple'
          - "'2024-01-02 03:04:05' | to_datetime | kind == 'datetime'"
          - groups | kind == 'dict' and hostvars | kind == 'Mapping'
          - ordered | keys_of == ['z', 'a', 'm'] and ordered | same | list == ['z', 'a', 'm']
          - 1 | arguments(2, z=3, a=4) | to_json == '[[1, 2], [["z", 3], ["a", 4]]]'
    - name: types return
      assert:
        that:
          - "'tuple' | made | string == \"(1, 'a')\""
          - "'set' | made | list == [3] and 'generator' | made == [0, 1, 4]"
          - "'big' | made == 2 ** 70 and 'whole float' | made | string == '2.0'"
          - "'keys' | made | list == [2, none, 'z', 'a']"
          - "('date' | made).day == 29 and ('time' | made).isoformat() == '2024-02-29T01:02:03.004000+02:00'"
          - "'text' | made | same | length == 10"
    - name: an object can be printed, and handed on
      assert: {that: ["'path' | made | string == '/a/b'", "('path' | made) ~ '/c' == '/a/b/c'", "'path' | made | kind == \"PurePosixPath('/a/b')\""]}
    - name: the context has what the template has set
      set_fact: {seen: "{% set local = ordered.a %}{{ 'local' | in_context }}"}
    - assert: {that: seen == 2}
    - name: what returns is never a template
      set_fact: {returned: "{{ 'template' | made }}"}
    - assert: {that: returned | length == 11}
    - name: undefined values matter only if they are used
      assert:
        that:
          - nowhere | keys_of | default('gone') == 'gone'
          - partly | member('fine') == 2
          - partly | member('broken') | default('gone') == 'gone'
          - (partly | same).broken is undefined
    - name: a vault's value arrives open
      assert: {that: ["sealed | kind == 'str'", "sealed | same == 'hunter2'", sealed | same is vault_encrypted]}
    - name: the context has variables and filters
      assert:
        that:
          - "'chained' | in_context == ['z', 'a', 'm'] and 'nowhere' | in_context == 'absent'"
          - "'h2' | of_host('inventory_hostname') == 'h2' and 'h2' | of_host('nowhere') is none"
          - hostvars | member('h3') | member('group_names') == ['db']
          - "'yes' | call('bool') is true and ordered | call('member', 'a') == 2"
    - name: tests
      assert: {that: ["'kind' is filter and 'longer' is test and 'kind' is not test", "'ab' is longer", "'ab' is not longer(than=2)", "['a', 'bc'] | select('longer') == ['bc']"]}
    - name: errors
      debug: {msg: "{{ item | refuse | default(1) }}"}
      loop: [filter, undefined, python]
      register: refused
      ignore_errors: true
    - assert: {that: "refused.results | map(attribute='msg') | select('search', 'no luck') | length == 3"}
