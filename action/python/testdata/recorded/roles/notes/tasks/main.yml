- note: {path: ~/notes, text: "{{ '{{' }} stays text", state: "{{ pass.state }}", token: hunter2}
  become_user: writer
  register: note
