# With systemd hidden, init scripts are what is left.
- hosts: h1
  gather_facts: false
  vars:
    module: service
    look: cat /run/calls; rm /run/calls; ls /run/*.on /etc/rc[26].d/*plain
  tasks:
    - shell: |
        mv /bin/systemctl /bin/systemctl.hidden; mv /run/systemd/system /run/systemd/hidden
        cat >/etc/init.d/plain <<'END'
        #!/bin/sh
        ### BEGIN INIT INFO
        # Provides: plain
        # Default-Start: 2 3 4 5
        # Default-Stop: 0 1 6
        ### END INIT INFO
        [ "$1" = status ] || echo "$@" >>/run/calls
        case $1 in
        start | restart) : >/run/plain.on ;;
        stop) rm -f /run/plain.on ;;
        status) [ -e /run/plain.on ] || exit 3 ;;
        esac
        END
        printf '#!/bin/sh\n[ "$1" = status ] && exit 3\necho no good >&2; exit 1\n' >/etc/init.d/broken
        printf '#!/bin/sh\n[ "$1" = status ] && exit 1\necho "$@" >>/run/calls\n' >/etc/init.d/mute
        printf '#!/bin/sh\n[ "$1" = status ] && exit\necho "$@" >>/run/calls; [ "$1" = start ]\n' >/etc/init.d/grumpy
        chmod 755 /etc/init.d/*
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {use: service, name: plain, state: started}
        - do: {use: service, name: plain, enabled: true}
        - do: {use: service, name: plain, state: reloaded}
        - do: {use: service, name: plain, state: restarted}
        - do: {use: service, name: plain, state: restarted, sleep: 1, arguments: a 'b c'}
          runs: [first]
        - do: {use: service, name: plain, state: stopped, enabled: false}
        - {do: {use: service, name: plain, state: reloaded}, runs: [check, first]}
        - do: {use: service, name: plain, enabled: true, state: started}
        - do: {use: service, name: mute, state: started, pattern: /usr/sbin/cron}
        - do: {use: service, name: mute, state: stopped, pattern: no-such-process}
        - do: {use: service, name: broken, state: started}
        - {do: {use: service, name: grumpy, state: restarted}, runs: [first]}
        - do: {use: service, name: nothing, state: started}
        - {do: {use: service, name: plain}, own_words: true}
    - service_facts:
    - debug: {msg: ""}
      loop: "{{ ['plain', 'broken'] | map('extract', services) | map('to_json', sort_keys=true) }}"
