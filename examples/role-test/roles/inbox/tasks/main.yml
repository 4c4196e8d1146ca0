- name: Install the server
  ansible.builtin.package:
    name: inboxd
    state: present

- name: Add its user
  ansible.builtin.user:
    name: inbox
    system: true
    shell: /usr/sbin/nologin
    create_home: false

- name: Make its spool
  ansible.builtin.file:
    path: /srv/inbox
    state: directory
    owner: inbox
    mode: "0750"

- name: Configure it
  ansible.builtin.template:
    src: inboxd.conf.j2
    dest: /etc/inboxd/inboxd.conf
    group: inbox
    mode: "0640"
    validate: inboxd --check %s
  notify: Restart inboxd

- name: Start it
  ansible.builtin.service:
    name: inboxd
    state: started
    enabled: true

- name: Expire old mail
  ansible.builtin.cron:
    name: expire
    user: inbox
    hour: "3"
    minute: "15"
    job: inboxd --expire {{ inbox_keep_days }}

- name: Apply the configuration now
  ansible.builtin.meta: flush_handlers

- name: See that it answers
  ansible.builtin.uri:
    url: http://localhost:{{ inbox_port }}/health
