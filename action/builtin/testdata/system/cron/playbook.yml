- hosts: h1
  gather_facts: false
  vars:
    module: cron
    look: cd /var/spool/cron/crontabs; grep -v '^# [D(]' /dev/null *
    volatile: [backup_file]
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: a, state: absent}
        - do: {name: a, job: x}
        - do: {name: a, value: "y\n", minute: 5, hour: "*/2", dom: "1,15", month: JAN, dow: 0, disabled: true}
          module: ansible.builtin.cron
        - do: {name: a, job: x, day: 2, weekday: 1-5, backup: true}
          look: stat -c '%a %U' /tmp/crontab*; cat /tmp/crontab*
        - do: {name: "b $(id) é", job: "echo 'it''s' \"$HOME\" `id` \\% >/dev/null", special_time: reboot, user: root}
        - do: {name: a, job: x, special_time: daily, minute: "*", disabled: true}
        - do: {name: a, job: ""}
        - {do: {name: a, job: x, minute: 77}, own_words: true}
        - {do: {name: a, job: x, special_time: daily, hour: 1}, runs: [first]}
        - {do: {name: c}, runs: [first]}
        - {do: {name: c, job: x, insertafter: a}, runs: [first]}
        - {do: {name: c, state: absent, insertafter: a}, runs: [first]}
        - {do: {name: C, job: x, env: true, insertafter: a, insertbefore: b}, runs: [first]}
        - {do: {name: C, job: x, env: true, insertbefore: a}, runs: [check, first]}
        - {do: {name: C D, state: absent, env: true}, runs: [first]}
        - do: {name: PATH, job: "/opt/bin:/bin", env: true}
        - do: {name: MAILTO, job: "", env: true, insertafter: PATH}
        - do: {name: N, value: 1, env: true, insertbefore: MAILTO, disabled: true}
        - do: {name: N, value: a b, env: true, insertafter: NONE}
        - do: {name: PATH, env: true, state: absent}
        - do: {name: a, state: absent}
        - do: {name: A, job: 3, env: true}
          before: printf 'A=1\nA = 2\n A=3\nB=1=2\nA=4\nAB=1\n#X=1\n* * * * * Y=1\n' | crontab -
        - do: {name: A, env: true, state: absent}
        - {do: {name: a, job: x}, before: "printf '# c\\n* * * * * x\\n\\n\\n' | crontab -"}
        - {do: {name: a, job: x}, before: "printf '#Ansible: b\\n* * * * * x\\n* * * * * x\\n' | crontab -"}
        - {do: {name: a, job: x}, before: "printf '#Ansible: a \\n* * * * * z\\n #Ansible: a\\n\\n' | crontab -"}
        - {do: {name: a, job: x}, before: "printf '#Ansible: a\\n\\n* * * * * z\\n' | crontab -"}
        - {do: {name: a, job: x}, before: "printf '#Ansible: a\\n1 * * * * y\\n#Ansible: a\\n2 * * * * z\\n' | crontab -"}
        - do: {name: a, state: absent}
        - {do: {name: a, job: x, user: ann}, before: useradd -m ann}
        - {do: {name: a, job: x, user: none}, own_words: true}
        - do: {name: a, state: absent, user: none}

- hosts: h1
  gather_facts: false
  vars:
    ansible_user: ann
    module: cron
    look: crontab -l
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: b, job: y}
        - do: {name: a, state: absent, user: ann}
