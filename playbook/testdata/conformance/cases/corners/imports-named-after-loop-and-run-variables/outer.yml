- include_tasks: inner.yml
  loop: [x, y]
  loop_control: {index_var: place}
