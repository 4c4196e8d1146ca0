- name: Upgrade the shop
  hosts: web
  gather_facts: false
  handlers:
    - name: Reload shop
      command: shopctl reload
    - name: Warm the cache
      copy: {dest: "{{ root }}/warm", content: "now\n"}
  tasks:
    - name: Ask first
      approve: {prompt: "Upgrade to 2.0?"}
    - name: Tune the workers
      lineinfile: {path: "{{ root }}/shop.conf", regexp: ^workers, line: "workers = {{ workers | default(8) }}"}
      notify: Reload shop
    - name: Name the node
      copy: {dest: "{{ root }}/{{ inventory_hostname }}.conf", content: "node = {{ inventory_hostname }}\n"}
    - name: Give it an address
      copy:
        dest: "{{ root }}/listen.conf"
        content: |
          [server]
          listen = 10.0.0.{{ groups.web.index(inventory_hostname) + 1 }}
          port = 443
          tls = on
          backlog = 128
    - name: Make folders
      file: {path: "{{ root }}/{{ item }}", state: directory}
      loop: [cache, ".", logs]
    - name: Drain
      command: lbctl drain {{ inventory_hostname }}
      delegate_to: lb
      become: true
      become_user: haproxy
    - name: Migrate
      shell: |
        shopctl backup
        shopctl migrate | tee migrate.log
      args: {chdir: "{{ root }}"}
      become: true
      register: migrated
      notify: Reload shop
    - name: Build the index
      command: {argv: [shopctl, index, all products], creates: "{{ root }}/index"}
    - name: Bootstrap
      raw: install-agent --now
      become: true
      run_once: true
    - name: Note the schema
      set_fact: {schema: "{{ migrated.stdout }}"}
    - name: Record the schema
      copy: {dest: "{{ root }}/schema", content: "schema = {{ schema }}\n"}
      notify: Warm the cache
    - name: Roll back
      command: shopctl rollback
      when: migrated.rc != 0
      notify: Reload shop
    - name: Wait for the port
      wait_for: {port: 443}
    - name: Store the key
      copy: {dest: "{{ root }}/key", content: hunter2}
      no_log: true
    - name: Take the lock
      command: touch {{ root }}/lock
      check_mode: false
      become: false
      run_once: true
    - name: Install the canary
      command: shopctl canary
      when: canary | default(false)
    - name: Say so
      debug: {msg: "{{ schema }}", verbosity: 3}
