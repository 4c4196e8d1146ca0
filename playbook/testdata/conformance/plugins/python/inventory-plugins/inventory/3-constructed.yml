plugin: ansible.builtin.constructed
strict: false
compose:
  doubled: size * 2
  shouted: role | upper
  copied: hostile
  skipped: nowhere.deep
groups:
  big: size | default(0) > 1
  in_web: "'web' in group_names"
keyed_groups:
  - {key: role, prefix: role, parent_group: roles}
  - {key: region, separator: ""}
