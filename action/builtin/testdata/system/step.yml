# step.do holds the arguments, and step.module may replace the case's module.
# step.before is shell text to run first. With step.own_words, messages are not compared.
- name: prepare
  shell: "{{ step.before }}"
  when: step.before is defined
- name: "{{ step.module | default(module) }} {{ step.do | to_json }}"
  action: "{{ step.module | default(module) }}"
  args: "{{ step.do }}"
  check_mode: "{{ item == 'check' }}"
  loop: "{{ step.runs | default(['check', 'first', 'second']) }}"
  register: ran
  ignore_errors: true
- name: look
  shell: "{{ step.look | default(look) }}"
  register: seen
  changed_when: false
  failed_when: false
- name: got
  debug: {msg: ""}
  vars:
    hidden: "{{ ['item', 'ansible_loop_var', 'invocation', 'changed', 'failed', 'exception', 'warnings', 'deprecations', 'diff',
      'stdout', 'stdout_lines', 'stderr', 'stderr_lines'] + volatile | default([]) + (['msg'] if step.own_words is defined else []) }}"
  loop: "{{ ran.results | map('dict2items') | map('rejectattr', 'key', 'in', hidden) | map('items2dict')
    | map('to_json', sort_keys=true) | list + [seen.stdout_lines | join(' ~ ')] }}"
