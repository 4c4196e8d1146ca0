plugin: constructed
use_vars_plugins: true
strict: false
compose:
  doubled: size * 2
  shouted: role | upper
  from_file: filed
  copied: hostile
  skipped: nowhere.deep
groups:
  big: size | default(0) > 1
  in_web: "'web' in group_names"
keyed_groups:
  - {key: role, prefix: role, parent_group: roles}
  - {key: region, separator: ""}
