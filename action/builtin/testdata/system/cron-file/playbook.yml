- hosts: h1
  gather_facts: false
  vars:
    module: cron
    look: for f in /etc/cron.d/f* /root/f*; do stat -c '%n %a %U %F' $f && cat -A $f; done
    volatile: [backup_file]
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: a, state: absent, cron_file: f}
        - {do: {name: a, job: x, cron_file: f}, runs: [first]}
        - do: {name: a, job: x, cron_file: f, user: none}
        - do: {name: a, job: x, cron_file: /etc/cron.d/f, user: root, special_time: hourly, backup: true}
          look: stat -c '%a %U' /tmp/crontab*; cat /tmp/crontab*
        - do: {name: A, job: x, env: true, cron_file: f, user: root}
        - do: {name: a, state: absent, cron_file: f}
        - do: {name: A, state: absent, env: true, cron_file: f}
        - do: {name: a, state: absent, cron_file: f}
        - do: {name: a, state: absent, cron_file: f}
          before: "printf '#Ansible: a\\n* * * * * root x\\n \\n' >/etc/cron.d/f"
        - {do: {name: a, state: absent, cron_file: f}, before: "printf '# no ending' >/etc/cron.d/f"}
        - do: {name: a, job: x, user: root, cron_file: f}
          before: "printf '#Ansible: a\\r\\n* * * * * root x\\r\\n' >/etc/cron.d/f; chmod 600 /etc/cron.d/f"
        - do: {name: a, job: y, user: root, cron_file: f, disabled: true}
        - do: {name: a, job: x, user: root, cron_file: f.x}
        - do: {name: a, job: x, user: root, cron_file: ~/f}
        - do: {name: a, job: x, user: root, cron_file: f-$LOGNAME}
        - {do: {name: a, job: z, user: root, cron_file: f-link}, before: ln -s /root/f /etc/cron.d/f-link}
        - do: {name: a, state: absent, cron_file: f-link}
        - {do: {name: a, job: x, user: root, cron_file: /etc/crontab}, runs: [first]}
        - {do: {name: a, job: x, user: root, cron_file: /root/f-dir/f}, own_words: true}
        - {do: {name: a, job: x, user: root, cron_file: /tmp}, own_words: true, runs: [first]}
        - {do: {name: a, job: x, user: root, cron_file: f2}, before: rm /usr/bin/crontab, own_words: true}
