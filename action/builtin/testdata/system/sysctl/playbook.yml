# The kernel is the real machine's. Use only names under net.ipv4, which belong to the container's own network.
- hosts: h1
  gather_facts: false
  vars:
    module: ansible.posix.sysctl
    look: stat -c '%a %F' /etc/sysctl.conf; cat -A /etc/sysctl.conf; cd /proc/sys/net/ipv4; cat ip_default_ttl ip_local_port_range | xargs
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - {do: {name: &ttl net.ipv4.ip_default_ttl, state: absent}, before: rm /etc/sysctl.conf}
        - do: {name: *ttl, value: 70}
        - {do: {key: *ttl, val: "70"}, module: sysctl, before: &drift sysctl -w net.ipv4.ip_default_ttl=64}
        - {do: {name: *ttl, value: 70, reload: false}, before: *drift}
        - do: {name: *ttl, value: 70, reload: false, sysctl_set: true}
        - do: {name: " net.ipv4.ip_default_ttl ", value: " 71\n", sysctl_set: true}
        - do: {name: *ttl, value: 72, reload: false}
        - do: {name: *ttl, value: bad, sysctl_set: true}
        - do: {name: *ttl, value: bad, ignoreerrors: true}
        - do: {name: *ttl, value: 80, state: absent, sysctl_set: true}
        - {do: {name: *ttl, value: ""}, runs: [first]}
        - {do: {name: *ttl}, runs: [first]}
        - {do: {name: "", value: 1}, runs: [first], own_words: true}
        - do: {name: net.ipv4.ip_forward, value: true, sysctl_set: true}
        - do: {name: net.ipv4.ip_forward, value: "Off"}
        - do: {name: net.ipv4.ip_local_port_range, value: 20000 30000, sysctl_set: true}
        - do: {name: net.ipv4.ip_local_port_range, value: "20000   30000"}
        - do: {name: net/ipv4/ip_default_ttl, value: 73, sysctl_set: true}
        - {do: {name: net.ipv4.none, value: 1, sysctl_set: true}, before: ": >/etc/sysctl.conf"}
        - do: {name: net.ipv4.none, value: 1}
        - do: {name: net.ipv4.none, value: "$(id) a=b", ignoreerrors: true, sysctl_set: true}
        - do: {name: net.ipv4.none, state: absent}
        - do: {name: *ttl, value: 74}
          before: >-
            printf '  # c \n\n; d=1\n  net.ipv4.ip_forward = 1 \njunk\nnet.ipv4.ip_default_ttl = 60\nnet.ipv4.ip_forward=1\r\n' >/etc/sysctl.conf;
            printf 'net.ipv4.ip_default_ttl=61\n#net.ipv4.ip_default_ttl=3\nnet.ipv4.ip_local_port_range = 21000\t31000' >>/etc/sysctl.conf;
            chmod 600 /etc/sysctl.conf
        - do: {name: *ttl, value: 74}
          before: printf 'net.ipv4.ip_default_ttl = 60\nnet.ipv4.ip_default_ttl = 74\n' >/etc/sysctl.conf
        - do: {name: *ttl, value: 75, sysctl_file: /etc/sysctl.d/99-sysctl.conf}
        - do: {name: *ttl, value: 76, sysctl_file: "~/my own.conf"}
          look: cat /root/*.conf /proc/sys/net/ipv4/ip_default_ttl
        - {do: {name: *ttl, value: 77, sysctl_file: /etc/none/a.conf}, own_words: true, runs: [first]}
        - {do: {name: *ttl, state: absent}, before: useradd -m ann; chmod 644 /etc/sysctl.conf}

- hosts: h1
  gather_facts: false
  vars:
    ansible_user: ann
    module: ansible.posix.sysctl
    look: cat /etc/sysctl.conf own.conf /proc/sys/net/ipv4/ip_default_ttl
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: net.ipv4.ip_default_ttl, value: 90, sysctl_set: true}
        - do: {name: net.ipv4.ip_default_ttl, value: 90, sysctl_file: own.conf}
        - {do: {name: net.ipv4.ip_default_ttl, value: 90}, own_words: true}
