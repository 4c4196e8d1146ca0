- name: Restart inboxd
  ansible.builtin.service:
    name: inboxd
    state: restarted
