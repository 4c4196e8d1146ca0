# A pattern that comes to nothing matches no host, though its text names a group. An empty one is an error.
- hosts: "{{ web | default(none) }}"
  gather_facts: false
  tasks: [fail: {}]
- hosts: "{{ web | default(omit) }}"
  gather_facts: false
  tasks: [fail: {}]
- hosts: h3
  gather_facts: false
  tasks: [debug: {msg: reached}]
- hosts: "{{ web | default('') }}"
  gather_facts: false
  tasks: [fail: {}]
