- cron: {name: nightly, user: ops, hour: "3", job: "echo 'é' > /dev/null", state: "{{ pass.state }}"}
  register: cron
- git: {repo: /srv/origin, dest: /srv/clone, version: "{{ 'v1' if pass.state == 'present' else 'main' }}"}
  register: git
- apt_repository: {repo: "deb [trusted=yes] file:/srv/second ./", filename: second, state: "{{ pass.state }}"}
  register: apt_repository
- debconf: {name: tiny-hello, question: tiny-hello/greeting, vtype: string, value: "{{ pass.state }}"}
  register: debconf
- known_hosts: {name: db.example.test, key: "db.example.test {{ key }}", state: "{{ pass.state }}"}
  register: known_hosts
- community.general.ini_file: {path: /etc/app.ini, section: db, option: port, value: "5432", mode: "0640", state: "{{ pass.state }}"}
  register: ini_file
- community.general.alternatives: {name: greeter, link: /usr/local/bin/greeter, path: /bin/echo, state: "{{ 'selected' if pass.state == 'present' else 'absent' }}"}
  register: alternatives
- ansible.posix.authorized_key: {user: ops, key: "{{ key }} laptop", state: "{{ pass.state }}"}
  register: authorized_key
- import_role: {name: notes}
- shell: |
    crontab -l -u ops; git -C /srv/clone rev-parse HEAD; debconf-show tiny-hello; readlink /etc/alternatives/greeter
    for f in /etc/apt/sources.list.d/second.list /root/.ssh/known_hosts /etc/app.ini /home/ops/.ssh/authorized_keys /home/writer/notes; do
      stat -c '%n %U %a' $f && cat $f
    done; :
  check_mode: false
  register: machine
- set_fact:
    results: "{{ results | combine({pass.name: registered}) }}"
  vars:
    registered:
      cron: "{{ cron }}"
      git: "{{ git }}"
      apt_repository: "{{ apt_repository }}"
      debconf: "{{ debconf }}"
      known_hosts: "{{ known_hosts }}"
      ini_file: "{{ ini_file }}"
      alternatives: "{{ alternatives }}"
      authorized_key: "{{ authorized_key }}"
      note: "{{ note }}"
      note_count: "{{ note_count }}"
      machine: "{{ machine.stdout_lines }}"
