- hosts: h1
  gather_facts: false
  tasks:
    - shell: |
        apt-get install -y tiny-daemon tiny-hello=1.0 tiny-conf tiny-lib; dpkg -r tiny-conf; dpkg -i /srv/repo/tiny-extra_1.0.deb
        cd /etc/systemd/system
        printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >broken.service
        printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' | tee many@.service >idle.service
        systemctl start broken many@a; systemctl mask gone
        ip link add br-lan address 02:00:00:00:00:01 mtu 1400 type bridge
        ip link set br-lan addrgenmode none up
        ip addr add 10.1.2.3/24 brd + dev br-lan; ip addr add 10.1.2.4/24 dev br-lan; ip addr add fd00:1::3/64 dev br-lan nodad
        ip route add default via 10.1.2.1; ip -6 route add default via fd00:1::1
        printf 'nameserver 127.0.0.1\nsearch a.test b.test\noptions ndots:2 rotate\n' >/etc/resolv.conf
        printf '127.0.0.2 one two\n127.0.0.2 three\n' >>/etc/hosts
        ln -sf /usr/share/zoneinfo/Asia/Kolkata /etc/localtime
    - setup:
    - name: fact
      debug: {msg: ""}
      loop: [os_family, distribution, distribution_major_version, distribution_release, distribution_file_variety, system, service_mgr, pkg_mgr,
        hostname, fqdn, domain, nodename, virtualization_type, virtualization_role, all_ipv4_addresses, all_ipv6_addresses,
        default_ipv4, default_ipv6, lo, dns, lsb, user_id, user_dir, user_shell, user_gecos, user_uid, real_group_id, is_chroot, ansible_local]
      loop_control: {label: "{{ item }} {{ ansible_facts[item] | to_json(sort_keys=true) }}"}
    - name: parts
      debug: {msg: ""}
      loop: "{{ [ansible_br_lan.ipv4, ansible_br_lan.ipv4_secondaries, ansible_br_lan.ipv6, ansible_br_lan.type, ansible_date_time.tz_offset,
        ansible_date_time.tz, ansible_systemd.version, ansible_locally_reachable_ips.ipv4 | sort] | map('to_json', sort_keys=true) }}"
    - name: subset
      setup: {gather_subset: "{{ item }}", filter: [distribution, kernel, env, mounts, interfaces, virtualization_type, user_id, gather_subset]}
      loop: ["!all", "!all,!min", "!min,network", "!hardware", "min,!env", "all,!network", "!all,!min,mounts", "!min,user_id,virtual", "!min,pkg_mgr"]
      register: subsets
    - name: subset gives
      debug: {msg: ""}
      loop: "{{ subsets.results | map(attribute='ansible_facts') | map('sort') | map('join', ' ') }}"
    - package_facts:
    - name: package
      debug: {msg: ""}
      loop: "{{ ansible_facts.packages | dict2items | selectattr('key', 'match', 'tiny') | sort(attribute='key') | map('to_json', sort_keys=true) }}"
    - name: a package from no source
      debug: {msg: ""}
      loop: "{{ [packages.libc6[0].origin, packages.libc6[0].category, packages.libc6 | length] }}"
    - package_facts: {manager: rpm}
      ignore_errors: true
    - package_facts: {manager: weather}
      ignore_errors: true
    - service_facts:
    - name: service
      debug: {msg: ""}
      loop: [tiny-daemon.service, broken.service, idle.service, many@.service, many@a.service, gone.service, cron.service, cron, sudo,
        systemd-journald.service, systemd-remount-fs.service, sshd.service, auditd.service, rescue.service]
      loop_control: {label: "{{ item }} {{ services[item] | default(none) | to_json(sort_keys=true) }}"}
    - name: getent
      getent: "{{ item }}"
      ignore_errors: true
      register: got
      loop:
        - {database: passwd, key: daemon}
        - {database: passwd, key: "1", service: files}
        - {database: shadow, key: nobody, split: "*"}
        - {database: group, key: "no such", fail_key: false}
        - {database: hosts}
        - {database: ethers}
        - {database: passwd, key: "$(id)"}
    - name: entry
      debug: {msg: ""}
      loop: "{{ (got.results[:2] + got.results[3:]) | map(attribute='ansible_facts', default={}) | map('to_json', sort_keys=true) }}"
