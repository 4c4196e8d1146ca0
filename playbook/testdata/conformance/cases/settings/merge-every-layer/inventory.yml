all:
  vars:
    ansible_connection: local
    x: {all: 1, last: all, in: {all: 1}, list: [all]}
  children:
    web:
      vars: {x: {web: 1, last: web, in: {web: 1}, list: [web]}}
      hosts:
        h1: {x: {host: 1, last: host, in: {host: 1}, list: [host]}}
    db:
      hosts:
        h1: {x: {host_again: 1, last: host_again, in: {host_again: 1}, list: [host_again]}}
        h2:
