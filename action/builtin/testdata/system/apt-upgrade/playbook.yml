- hosts: h1
  gather_facts: false
  vars:
    module: apt
    volatile: [cache_update_time, msg]
    look: dpkg-query -W -f '${Package} ${Version} ${db:Status-Abbrev}\n' 'tiny-*' | grep -v ' un $'; apt-mark showauto 'tiny-*'
    old: apt-get install -y --allow-downgrades tiny-hello=1.0
    stale: touch -d 2020-01-01 /var/lib/apt/lists
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - {do: {update_cache: true, cache_valid_time: 3600}, before: "rm -f /var/lib/apt/lists/*_*; {{ stale }}"}
        - {do: {update_cache: true}, before: "{{ stale }}", runs: [check, first]}
        - {do: {name: tiny-lib, update_cache: true}, before: "rm -f /var/lib/apt/lists/*_*; {{ stale }}", runs: [first]}
        - {do: {upgrade: dist}, before: "apt-get update; {{ old }}"}
        - {do: {upgrade: safe}, before: "{{ old }}"}
        - {do: {name: "*", state: latest}, before: "{{ old }}"}
        - {do: {name: tiny-hello, state: latest}, before: "{{ old }}; apt-mark hold tiny-hello"}
        - do: {name: tiny-hello, state: latest, allow_change_held_packages: true}
        - {do: {autoremove: true}, before: apt-mark auto tiny-lib}
        - do: {autoclean: true}
        - do: {deb: /srv/repo/tiny-app_1.0.deb}
        - do: {deb: /srv/repo/tiny-hello_1.0.deb}
        - do: {deb: /srv/repo/tiny-hello_1.0.deb, allow_downgrade: true}
        - do: {deb: /srv/repo/tiny-unmet_1.0.deb}
        - do: {deb: /srv/none.deb}
        - do: {name: tiny-hello, state: latest, default_release: tiny}
        - do: {name: tiny-hello, state: latest, allow_downgrade: true}
          before: "printf 'Package: tiny-hello\\nPin: version 1.0\\nPin-Priority: 1001\\n' >/etc/apt/preferences"
        - do: {name: no-such, only_upgrade: true}
        - do: {name: "no-such*", only_upgrade: true, state: latest}
        - {do: {name: tiny-lib, state: fixed}, before: dpkg -r --force-depends tiny-lib}
        - {do: {clean: true}, before: touch /var/cache/apt/archives/a.deb, runs: [check, first], look: ls /var/cache/apt/archives}
        - do: {name: tiny-lib, upgrade: dist}
        - do: {update_cache: true, update_cache_retries: 1, update_cache_retry_max_delay: 1}
          before: echo 'deb [trusted=yes] file:/srv/gone ./' >>/etc/apt/sources.list
          runs: [first]
