- hosts: h1
  gather_facts: false
  vars: {who: teal}
  tasks:
    - block:
        - name: "paint {{ who }}"
          fail: {msg: "no {{ who }}"}
          register: painted
          when: [true, who == 'teal']
          changed_when: false
          notify: dry
          vars: {coats: 2}
          environment: {BRUSH: wide}
          timeout: "{{ 3 * 3 }}"
          become_user: "{{ who }}"
          delegate_to: "{{ groups.db | first }}"
          remote_user: painter
      rescue:
        - name: as written
          vars: {t: "{{ ansible_failed_task }}"}
          assert:
            that:
              - t.name == 'paint teal' and t.action == 'fail' and t.args.msg == 'no teal' and t.register == 'painted'
              - t.when == [true, "who == 'teal'"] and t.changed_when == [false] and t.failed_when == []
              - t.notify == ['dry'] and t.vars.coats == 2 and t.environment[0].BRUSH == 'wide'
              - t.timeout == 9 and t.delegate_to == 'h3' and t.remote_user == 'painter'
              - not t.become and t.become_user == 'teal' and t.become_method == 'sudo'
    - block:
        - {name: plain, fail: {}}
      rescue:
        - name: defaults
          vars: {t: "{{ ansible_failed_task }}"}
          assert:
            that:
              - "[t.register, t.notify, t.delegate_to, t.run_once, t.ignore_errors, t.retries, t.loop, t.port] | unique == [none]"
              - "[t.no_log, t.check_mode, t.diff, t.any_errors_fatal, t.become] | unique == [false]"
              - t.when == [] and t.until == [] and t.delay == 5 and t.poll == 15 and t.async == 0 and t.throttle == 0
              - t.loop_control.loop_var == 'item'
    - block:
        - {name: looped, fail: {}, with_items: [1], loop_control: {loop_var: n}}
      rescue:
        - name: its loop
          vars: {t: "{{ ansible_failed_task }}"}
          assert: {that: "t.loop == [1] and t.loop_with == 'items' and t.loop_control.loop_var == 'n'"}
  handlers:
    - {name: dry, debug: {}}
