- hosts: h1
  gather_facts: false
  vars:
    module: systemd_service
    volatile: [status]
    look: >-
      u={{ step.do.name | default('tiny-daemon') | quote }}; systemctl is-active "$u"; systemctl is-enabled "$u";
      rm -v /run/tiny-daemon.reloaded; echo {{ ran.results | map(attribute='status.ActiveState', default='-') | join(' ') }}
  tasks:
    - shell: |
        apt-get install -y tiny-daemon; cd /etc/systemd/system
        printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >broken.service
        printf '[Service]\nExecStart=/bin/sleep infinity\n' >static.service
        printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >many@.service
        printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=default.target\n' >../user/mine.service
        printf '%s\n' '#!/bin/sh' '### BEGIN INIT INFO' '# Provides: old' '# Default-Start: 2 3 4 5' '# Default-Stop: 0 1 6' '### END INIT INFO' >/etc/init.d/old
        chmod 755 /etc/init.d/old
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {daemon_reload: true}
        - do: {name: tiny-daemon, state: stopped, enabled: false}
        - do: {name: tiny-daemon, state: started}
        - do: {name: tiny-daemon.service, enabled: true}
        - do: {name: tiny-daemon, state: restarted, daemon_reload: true}
        - do: {name: tiny-daemon, state: reloaded}
        - {do: {name: tiny-daemon, state: reloaded}, before: systemctl stop tiny-daemon, runs: [check, first]}
        - do: {name: tiny-daemon, masked: true, state: stopped}
        - do: {name: tiny-daemon, state: started}
        - do: {name: tiny-daemon, enabled: false}
        - do: {name: tiny-daemon, masked: false, enabled: true, state: started}
        - do: {name: static, enabled: true}
        - do: {name: many@a, enabled: true, state: started}
        - do: {name: old, enabled: true, state: started}
        - do: {name: old, enabled: false}
        - do: {name: broken, state: started}
        - do: {name: broken, state: stopped}
        - do: {name: nothing, state: started}
        - do: {name: nothing, state: stopped}
        - do: {name: nothing, enabled: false}
        - do: {name: nothing, masked: true}
        - do: {name: nothing, masked: false}
        - {do: {name: "tiny*", state: stopped}, own_words: true}
        - {do: {state: started}, own_words: true}
        - do: {name: tiny-daemon}
        - {do: {name: tiny-daemon, enabled: true}, before: systemctl disable tiny-daemon; systemctl enable --runtime tiny-daemon}
        - {do: {name: mine, enabled: true, scope: global}, look: ls /etc/systemd/user/default.target.wants}
        - {do: {daemon_reexec: true}, runs: [first]}
        - {module: service, do: {name: tiny-daemon, state: stopped, enabled: false, sleep: 1, pattern: x}}
        - {module: service, do: {name: tiny-daemon, state: started, daemon_reload: true, masked: false}}
        - {module: service, do: {name: nothing, state: started}}
        - {do: {name: cron, masked: true, enabled: false, state: stopped}, look: ls /etc/rc2.d/*cron}
        - {do: {name: bad, enabled: true}, before: "echo '[Service]' >/etc/systemd/system/bad.service"}
