- {name: "role {{ x | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
- include_role: {name: s}
  vars: {x: {nested: 1, last: nested, in: {nested: 1}, list: [nested]}}
