- hosts: h1
  gather_facts: false
  vars: {f: "{{ workdir }}/f", d: "{{ workdir }}/d"}
  tasks:
    - {name: copy, copy: {dest: "{{ f }}", content: "a\n", mode: "0644"}, register: plain_copy}
    - {name: line, lineinfile: {path: "{{ f }}", line: b}, register: plain_line}
    - {name: file, file: {path: "{{ d }}0", state: directory}, register: plain_file}
    - name: no content without diff mode
      assert:
        that:
          - plain_copy.diff == [] and plain_file.diff is undefined and plain_copy.warnings is undefined
          - plain_line.diff[0].before == '' and plain_line.diff[0].after == ''
          - plain_line.diff | map(attribute='after_header') | list == [f ~ ' (content)', f ~ ' (file attributes)']
    - diff: true
      block:
        - {name: block, blockinfile: {path: "{{ f }}", block: c, marker: "{mark}"}, register: block}
        - {name: replace, replace: {path: "{{ f }}", regexp: '(?s)BEGIN.*', replace: ""}, register: replaced}
        - {name: replace again, replace: {path: "{{ f }}", regexp: BEGIN}, register: not_replaced}
        - {name: line's mode, lineinfile: {path: "{{ f }}", line: b, mode: "0600"}, register: line}
        - {name: template, template: {src: motd.j2, dest: "{{ f }}"}, register: rendered}
        - {name: template's mode, template: {src: motd.j2, dest: "{{ f }}", mode: "0640"}, register: moded}
        - {name: new file, copy: {content: "n\n", dest: "{{ f }}2"}, register: new, check_mode: true}
        - {name: directory, file: {path: "{{ d }}", state: directory}, register: made}
        - {name: directory again, file: {path: "{{ d }}", state: directory}, register: same}
        - {name: remove, file: {path: "{{ f }}", state: absent}, register: removed}
    - name: each has its shape
      assert:
        that:
          - block.diff[0].before.splitlines() == ['a', 'b'] and block.diff[0].after.splitlines() == ['a', 'b', 'BEGIN', 'c', 'END']
          - replaced.diff.after == block.diff[0].before and replaced.diff.before_header == f and not_replaced.diff is undefined
          - line.diff[1].before.mode == '0644' and line.diff[1].after.mode == '0600'
          - rendered.diff[0].before == replaced.diff.after and rendered.diff[0].after | trim == 'rendered'
          - "moded.diff == {'before': {'path': f, 'mode': '0600'}, 'after': {'path': f, 'mode': '0640'}}"
          - new.diff[0].before == '' and new.diff[0].after | trim == 'n'
          - "made.diff == {'before': {'path': d, 'state': 'absent'}, 'after': {'path': d, 'state': 'directory'}}"
          - same.diff.before == same.diff.after
          - removed.diff.before.state == 'file' and removed.diff.after.state == 'absent'
