- hosts: h1
  gather_facts: false
  vars:
    module: apt_repository
    look: cd /etc/apt; grep -r . sources.list* | sort; stat -c '%n %a' sources.list.d/*; ls /var/lib/apt/lists | grep -c second.*Packages
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - {do: {repo: "deb [trusted=yes] file:/srv/second ./", mode: "0640"}, before: cp -a /srv/repo /srv/second}
        - {do: {repo: "deb file:/none ./", update_cache_retries: 1, update_cache_retry_max_delay: 1}, own_words: true}
        - {do: {repo: "deb file:/none ./", filename: file_srv_second, update_cache_retries: 1, update_cache_retry_max_delay: 1}, own_words: true}
        - {do: {repo: "deb [trusted=yes] file:/srv/second ./", state: absent}, module: ansible.builtin.apt_repository}
        - do: {repo: "deb [trusted=yes] file:/srv/second ./", update-cache: false}
          before: echo '#deb [trusted=yes] file:/srv/second ./' >>/etc/apt/sources.list
        - do: {repo: junk}
