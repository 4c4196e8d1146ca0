- {name: "outer {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
- include_tasks: inner.yml
  vars: {x: {include2: 1, last: include2, in: {include2: 1}, list: [include2]}}
