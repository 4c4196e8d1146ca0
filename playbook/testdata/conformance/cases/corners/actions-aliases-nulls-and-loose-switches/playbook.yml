- hosts: h1
  gather_facts: false
  vars: {f: "{{ workdir }}/f", nothing: null}
  tasks:
    - {name: the alias wins, file: {path: "{{ f }}1", dest: "{{ f }}", state: touch}, register: aliased}
    - {name: the last alias wins, file: {name: "{{ f }}3", dest: "{{ f }}2", state: touch}, register: last}
    - {name: an omitted alias, file: {path: "{{ f }}4", dest: "{{ omit }}", state: touch}, register: omitted}
    - {name: add_host's names, add_host: {name: a, hostname: b, host: c, groups: g, group: h}, register: added}
    - {name: template's, template: {src: blocks.j2, dest: "{{ f }}", trim_blocks: perhaps, remote_src: false, decrypt: true}}
    - {name: read, slurp: {src: "{{ f }}"}, register: read}
    - {name: null is false, fetch: {src: "{{ f }}9", dest: "{{ f }}", fail_on_missing: null}}
    - {name: validate, validate_argument_spec: {argument_spec: {}, note: x}}
    - {name: gather, gather_facts: {gather_subset: "!all,!min", parallel: true}}
    - name: results
      assert:
        that:
          - aliased.dest == f and aliased.warnings == ['Both option path and its alias dest are set.']
          - last.dest == f ~ '3' and omitted.dest == f ~ '4' and omitted.warnings is undefined
          - "added.add_host == {'host_name': 'a', 'groups': ['g'], 'host_vars': {'host': 'c', 'group': 'h'}}"
          - (read.content | b64decode).splitlines()[:2] == ['', 'x']
    - {name: null with no default, lineinfile: {path: "{{ f }}", line: x, regexp: null, mode: null, owner: null}}
    - ignore_errors: true
      block:
        - {name: null state, lineinfile: {path: "{{ f }}", line: y, state: "{{ nothing }}"}}
        - {name: null switch, lineinfile: {dest: "{{ f }}", line: y, backup: null}}
        - {name: null alias, stat: {path: "{{ f }}", mime: null}}
        - {name: null number, wait_for: {path: /, timeout: null}}
        - {name: null list, find: {paths: "{{ workdir }}", patterns: null}}
        - {name: strict switch, lineinfile: {path: "{{ f }}", line: y, create: perhaps}}
        - {name: strict action, script: {cmd: blocks.j2, note: x}}
