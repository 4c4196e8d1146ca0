- name: nor are those beside a file of tasks
  synchronize: {src: aside/, dest: "{{ workdir }}/aside"}
  ignore_errors: true
