- hosts: h1
  gather_facts: false
  tasks:
    - name: an item sees the previous item's whole result
      assert: {that: item == 1 or previous.item == item - 1}
      loop: [1, 2]
      register: previous
    - block:
        - ansible.builtin.fail: {msg: "on {{ inventory_hostname }}"}
      rescue:
        - assert:
            that:
              - ansible_failed_task.action == 'ansible.builtin.fail'
              - ansible_failed_task.args.msg == 'on h1'
    - {include_vars: missing.yml, register: missing, failed_when: false}
    - assert: {that: "missing.ansible_facts == {} and missing.ansible_included_var_files == []"}
    - name: an empty condition in a list
      debug:
      when: [true, null]
      ignore_errors: true
    - name: an environment that is no dictionary
      command: "true"
      environment: proxy_env
