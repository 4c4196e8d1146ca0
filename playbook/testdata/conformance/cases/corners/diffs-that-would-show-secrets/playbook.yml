- hosts: h1
  gather_facts: false
  tasks:
    - {copy: {content: "{{ 'hush' }}-hush", dest: "{{ workdir }}/key"}, no_log: true, register: copied}
    - debug: {var: copied.diff}
    - get_url: {url: "file://{{ workdir }}/key", dest: "{{ workdir }}/fetched"}
    - name: a null switch where nothing changes
      copy: {src: "{{ workdir }}/key", dest: "{{ workdir }}/fetched", force: null, backup: null}
