# The journals in this folder are of this playbook, with -e greeting=hello and the local hosts a and b. That run failed on a
# at "Needs the gate", and was killed in b's second item of "Slow". The sealed one has the key "the key of a sample".
- hosts: all
  strategy: free
  gather_facts: false
  vars_prompt: [{name: version, prompt: Version, private: false, default: "1.2"}]
  tasks:
    - {name: Look, command: "echo {{ greeting }}", register: look, notify: Reload, environment: {LC_ALL: C}, when: version is defined}
    - {name: Hidden, command: echo hunter2, register: hidden, no_log: true}
    - set_fact: {kinds: {z: 1.0, a: [1, null, 2024-01-02], 3: "{{ '2024-01-02 03:04:05' | to_datetime }}"}, cacheable: true}
    - group_by: {key: seen}
    - {add_host: {name: c, groups: added, port: 22}}
    - {set_stats: {data: {looks: 1}}}
    - {name: Loop, command: "echo {{ item }}", with_items: [1, 2], register: looped, changed_when: false}
    - {name: Job, command: echo job, async: 30, poll: 1, register: job}
    - {name: Delegated, command: "true", delegate_to: "{{ 'b' }}", become: false, failed_when: false}
    - block:
        - {name: Fails, command: "false"}
      rescue:
        - {include_tasks: included.yml, loop: [only]}
    - retries: 1
      delay: 0
      block:
        - set_fact: {tries: "{{ tries | default(0) + 1 }}"}
        - assert: {that: tries == 2}
    - {name: Needs the gate, command: test -e gate, when: inventory_hostname == 'a'}
    - {name: Slow, shell: "test {{ item }} = first -o -e gate || sleep 20", loop: [first, second]}
    - name: Sum up
      debug:
        msg: "{{ look.stdout }} {{ kinds }} {{ group_names }} {{ groups.added }} {{ looped.results[1].stdout }} {{ job.stdout }} {{ rescued }} {{ tries }}"
  handlers:
    - {name: Reload, command: "true"}
