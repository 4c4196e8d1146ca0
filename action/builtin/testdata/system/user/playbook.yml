- hosts: h1
  gather_facts: false
  vars:
    module: user
    hash1: $6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.
    hash2: $5$other$Gcm6FsVtF/Qa77ZKD.iwsJlCVPY0XSMgLJL0Hnww/c1
    volatile: [ssh_fingerprint, ssh_public_key]
    look: >-
      u={{ step.do.name | quote }}; getent passwd "$u"; id -Gn "$u"; getent shadow "$u" | cut -d: -f2,4-;
      stat -c '%n %U:%G %a' /home/* /home/*/.profile /home/*/.ssh /home/*/.ssh/* /srv/u*/ /srv/u*/* | grep -F -- "$u"
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - {do: {name: u1}, before: groupadd -g 2001 g1; groupadd -g 2002 g2; groupadd -g 2003 u3}
        - do: {name: u1, comment: "Zoë O'Neil, $(id)", shell: /bin/bash, groups: [g1, g2]}
        - do: {name: u1, groups: sudo, append: true}
        - do: {name: u1, groups: "2001"}
        - do: {name: u1, groups: ""}
        - do: {name: u1, group: g2, uid: 1500}
        - do: {name: u1, password: "{{ hash1 }}"}
        - do: {name: u1, password: "{{ hash2 }}", update_password: on_create}
        - do: {name: u1, password_lock: true}
        - do: {name: u1, password: "{{ hash2 }}", password_lock: true}
        - do: {name: u1, password_lock: false}
        - do: {name: u1, expires: 1900000000}
        - do: {name: u1, expires: -1}
        - do: {name: u1, password_expire_max: 90, password_expire_min: 1, password_expire_warn: 5, password_expire_account_disable: 7}
          runs: [check, first]
        - do: {name: u1, home: /srv/u1, move_home: true}
        - do: {name: u1, home: /home/u1b}
        - do: {name: u1, group: nope}
        - do: {name: u1, groups: [g1, nope]}
        - do: {name: u1, uid: 0}
        - do: {name: u1, append: true}
        - do: {name: u2, system: true, create_home: false, shell: /usr/sbin/nologin, home: /nonexistent}
        - do: {name: u3, password: "{{ hash1 }}", password_lock: true, expires: 1900000000, groups: g1}
        - do: {name: u4, uid: 1500, non_unique: true, group: 2001, home: /srv/u4/deep/home, create_home: true}
        - {do: {name: u5, skeleton: /opt/skel, umask: "027", uid_min: 4000, uid_max: 4100}, before: mkdir /opt/skel; touch /opt/skel/.profile}
        - do: {name: u5, generate_ssh_key: true, ssh_key_type: ed25519}
          look: cd /home/u5/.ssh; stat -c '%n %U:%G %a' . *; cut -d' ' -f1,3- id_ed25519.pub
        - do: {name: u6, generate_ssh_key: true, ssh_key_type: ecdsa, ssh_key_bits: 384, ssh_key_file: .ssh/k, ssh_key_comment: it's mine, ssh_key_passphrase: open sesame}
          look: cd /home/u6/.ssh; ssh-keygen -y -P 'open sesame' -f k | cut -d' ' -f1,3-; ssh-keygen -y -P '' -f k 2>&1 | grep -c passphrase
        - do: {name: u7, group: nope}
        - do: {name: "u8:x"}
        - do: {name: u9, password: "!"}
        - do: {name: u9, password: ""}
        - do: {name: u9, home: ~u9, generate_ssh_key: true, ssh_key_type: ed25519, ssh_key_file: ~u9/.ssh/k}
        - do: {name: u3, state: absent}
        - do: {name: u5, state: absent, remove: true, force: true}
