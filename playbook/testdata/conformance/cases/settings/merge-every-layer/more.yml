web:
  vars: {x: {web2: 1, last: web2, in: {web2: 1}, list: [web2]}}
  hosts:
    h1: {x: {host2: 1, last: host2, in: {host2: 1}, list: [host2]}}
