galaxy_info: {author: x}
dependencies:
  - base
  - {role: base, level: 2}
  - {role: base, vars: {level: 3}, when: app_default == 1}
