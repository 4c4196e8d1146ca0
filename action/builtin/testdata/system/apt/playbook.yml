- hosts: h1
  gather_facts: false
  vars:
    module: apt
    volatile: [cache_update_time]
    look: dpkg-query -W -f '${Package} ${Version} ${db:Status-Abbrev}\n' 'tiny-*' | grep -v ' un $'; apt-mark showauto 'tiny-*'
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: tiny-hello=1.0}
        - do: {name: tiny-hello}
        - do: {name: tiny-hello, state: latest}
        - {do: {name: tiny-hello=1.0}, own_words: true}
        - do: {name: tiny-hello=1.*, allow_downgrade: true}
        - do: {name: tiny-hello>=1.5}
        - {do: {name: tiny-hello=9.0}}
        - {do: {name: tiny-rival, fail_on_autoremove: true}, own_words: true}
        - do: {name: [tiny-app, tiny-c++], install_recommends: false}
        - do: {name: tiny-app, state: absent, autoremove: true}
        - do: {name: tiny-app, update_cache: true, cache_valid_time: 3600}
        - do: {name: tiny-lib}
        - do: {name: "tiny-hell*", state: absent}
        - do: {name: "tiny-con?"}
        - do: {name: tiny-conf, state: absent}
        - do: {name: tiny-conf, state: absent, purge: true}
        - do: {name: tiny-virtual}
        - do: {name: tiny-hello, only_upgrade: true, state: latest}
        - do: {name: tiny-hell.}
        - do: {name: no-such}
        - do: {name: no-such, state: absent}
        - do: {name: "no-such*"}
        - {do: {name: tiny-unmet}, own_words: true}
        - do: {name: []}
        - {do: {name: tiny-daemon, policy_rc_d: 101}, look: systemctl is-active tiny-daemon; ls /usr/sbin/policy-rc.d*}
        - {module: package, do: {name: [tiny-hello, tiny-conf], state: present}}
        - {module: package, do: {name: tiny-conf, state: absent, purge: true}}
        - {module: package, do: {name: tiny-conf, state: present, use: nothing}, own_words: true}
