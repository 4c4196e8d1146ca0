- assert: {that: role_name == './roles/outer'}
- include_role: {name: checks}
  vars: {given: variable}
  when: inventory_hostname == 'h1'
