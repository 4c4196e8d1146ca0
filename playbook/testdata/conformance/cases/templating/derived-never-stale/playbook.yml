# Variables that are costly enough to be kept, read before and after each thing that changes them.
- hosts: web
  gather_facts: false
  vars:
    many: "{{ range(200) | list }}"
    shifted: "{{ dict(many | zip(range(n, n + 200))) }}"
    by_item: "{{ dict(many | zip(range(item, item + 200))) }}"
    rows: "{{ dict(many | zip(many)) | dict2items }}"
    first_row: "{{ rows[0].value }}"
    twins: "{{ [[]] * 200 }}"
    from_result: "{{ many | map('string') | list + [out.msg | default('none')] }}"
    theirs: "{{ (groups.web * 100) | map('extract', hostvars) | map(attribute='n', default=-1) | list }}"
    their_facts: "{{ (groups.web * 100) | map('extract', hostvars, 'ansible_facts') | map(attribute='kept', default='no') | list }}"
    members: "{{ (groups.get('late', []) * 100 + many) | map('string') | list }}"
    chance: "{{ many | map('string') | list + [(2 ** 60) | random] }}"
    table: "{{ workdir }}/{{ inventory_hostname }}.csv"
    looked: "{{ many | map('string') | list + [lookup('csvfile', 'k', file=table, delimiter=',')] }}"
  tasks:
    - assert: {that: "theirs[:2] == [-1, -1] and their_facts[1] == 'no' and members[0] == '0' and from_result[-1] == 'none'"}
      loop: [1, 2, 3]
    - set_fact: {n: "{{ 10 if inventory_hostname == 'h1' else 20 }}"}
    - assert: {that: "theirs[:2] == [10, 20] and shifted[0] == n and by_item[0] == item"}
      loop: [1, 2, 2, 3]
    - name: An earlier item's fact
      set_fact: {n: "{{ shifted[1] }}"}
      loop: [1, 2, 3]
    - assert: {that: "theirs[:2] == [13, 23]"}
    - name: An earlier item's result
      debug: {msg: "{{ from_result[-1] }}{{ item }}"}
      loop: [1, 2]
      register: out
    - assert: {that: "out.results[1].msg == 'none12'"}
    - name: Changes last for one template, and reach no other
      assert: {that: "[rows[0].update(value=9), rows.pop(), rows[0].value, rows | length, first_row][2:] == [9, 199, 0]"}
      loop: [1, 2]
    - assert: {that: "[twins[0].append(1), twins[1]][1] == []"}
      loop: [1, 2]
    - set_fact: {kept: "yes!", cacheable: true}
    - assert: {that: "their_facts[1] == 'yes!'"}
    - meta: clear_facts
    - assert: {that: "their_facts[1] == 'no'"}
    - add_host: {name: extra, groups: late}
    - assert: {that: "members[0] == 'extra'"}
    - set_fact: {drawn: "{{ drawn | default([]) + [chance[-1]] }}"}
      loop: [1, 2, 3]
    - assert: {that: "drawn | unique | length == 3"}
    - copy: {dest: "{{ table }}", content: "k,1\n"}
    - name: Each item rewrites the table that the next one reads
      shell: "echo k,{{ looked[-1] | int + 1 }} > {{ table }}"
      loop: [1, 2, 3]
    - assert: {that: "looked[-1] == '4'"}
    - name: Two sums of one list
      set_fact: {grown: "{{ grown | default(many) + [item] }}", other: "{{ grown | default(many) + [-item] }}"}
      loop: [1, 2, 3]
    - assert: {that: "grown == many + [1, 2, 3] and other == many + [1, 2, -3]"}
