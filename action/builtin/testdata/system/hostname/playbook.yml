- hosts: h1
  gather_facts: false
  vars:
    module: hostname
    look: uname -n; cat -A /etc/hostname; hostnamectl --pretty; echo {{ ansible_nodename | default }} {{ ansible_facts.fqdn | default }}
  tasks:
    - include_tasks: "{{ step_file }}"
      loop_control: {loop_var: step, label: step}
      loop:
        - do: {name: box}
        - do: {name: web1}
        - {do: {name: Web2.example.org}, module: ansible.builtin.hostname}
        - {do: {name: Web2.example.org}, before: hostname other}
        - {do: {name: web3}, before: echo old >/etc/hostname; hostname web3}
        - {do: {name: box, use: systemd}, before: rm /etc/hostname}
        - {do: {name: web4, use: debian}, before: echo 127.0.0.4 web4.example.net web4 >>/etc/hosts}
        - do: {name: a123456789b123456789c123456789d123456789e123456789f123456789g1234}
        - {do: {name: "a_b $(id)"}, look: ":", runs: [first]}
        - do: {name: box}
          before: hostnamectl set-hostname box; mv /run/systemd/system /run/systemd/hidden
        - do: {name: web5}
        - {do: {name: web6}, before: rm /etc/hostname}
        - {do: {name: web6}, before: printf ' web6 \r\n\n' >/etc/hostname}
        - {do: {name: web7}, before: "printf '# c\\nweb7\\n' >/etc/hostname; sed -i 's/^ID=.*/ID=\"ubuntu\"/' /usr/lib/os-release"}
        - {do: {name: web8, use: systemd}, own_words: true}
        - {do: {name: web8, use: sles}, look: uname -n; cat /etc/HOSTNAME}
        - {do: {name: web8, use: redhat}, runs: [first]}
        - do: {name: web8, use: redhat}
          before: mkdir /etc/sysconfig; printf '#HOSTNAME=a\n A=1 \n HOSTNAME = b\nHOSTNAME=c\nB=2' >/etc/sysconfig/network
          look: uname -n; cat -A /etc/sysconfig/network
        - do: {name: web9}
          before: sed -i 's/^ID=.*/ID=centos/' /usr/lib/os-release
          look: cat -A /etc/sysconfig/network /etc/hostname
        - do: {name: web8, use: openrc}
          before: mkdir /etc/conf.d; printf '# c\nhostname="a"\n' >/etc/conf.d/hostname
          look: uname -n; cat -A /etc/conf.d/hostname
