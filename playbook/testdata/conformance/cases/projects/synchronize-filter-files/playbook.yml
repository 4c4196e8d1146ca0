- hosts: h1
  gather_facts: false
  tasks:
    - ansible.posix.synchronize: {src: src/, dest: "{{ workdir }}/filtered"}
    - ansible.posix.synchronize: {src: src/, dest: "{{ workdir }}/whole", delay_updates: false}
      diff: true
      register: r
    - assert: {that: ["(workdir ~ '/filtered/b') is not exists", "(workdir ~ '/whole/b') is exists", "'+ b' in r.diff.prepared"]}
