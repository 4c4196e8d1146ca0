- hosts: h1
  gather_facts: false
  vars:
    module: ansible.posix.authorized_key
    look: cd /home/ann; stat -c '%n %a %U:%G' .ssh .ssh/*; cat -A .ssh/*
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - {do: {user: ann, key: ssh-rsa AAAA one}, before: useradd -m ann}
        - {do: {user: ann, key: ssh-ed25519 BBBB, key_options: 'from="10.0.0.1",no-pty', comment: two}, module: authorized_key}
        - do: {user: ann, key: "http://127.0.0.1:8080/ann.keys"}
          before: |
            mkdir /srv/keys; printf 'ssh-rsa CCCC\nssh-rsa DDDD\n' >/srv/keys/ann.keys
            systemd-run busybox httpd -f -p 127.0.0.1:8080 -h /srv/keys
            until busybox wget -q -O /dev/null http://127.0.0.1:8080/ann.keys; do sleep 0.1; done
        - {do: {user: ann, key: "http://127.0.0.1:8080/none", exclusive: true}, own_words: true}
        - do: {user: ann, key: ssh-rsa AAAA, state: absent}
        - do: {user: ann, key: "file:///srv/keys/ann.keys", exclusive: true}
        - do: {user: ann, key: ssh-rsa AAAA one, path: /home/ann/.ssh/second, manage_dir: false}
        - do: {user: none, key: ssh-rsa AAAA one}
        - {do: {user: bob, key: ssh-rsa AAAA one}, before: useradd -M bob}
        - do: {user: ann, key: junk}
