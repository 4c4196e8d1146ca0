- {name: "sees {{ [x, d] | default('unset') | to_json(sort_keys=true) }}", debug: {msg: shown}}
- {debug: {msg: notify}, changed_when: true, notify: h}
- import_role: {name: inc}
  vars: {x: {imported: 1, last: imported}}
