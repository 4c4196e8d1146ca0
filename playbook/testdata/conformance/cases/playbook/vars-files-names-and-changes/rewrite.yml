- copy: {dest: "{{ workdir }}/later.yml", content: "later: {{ item }}"}
  delegate_to: localhost
  run_once: true
- name: a file is read as it is now
  assert: {that: later == item}
