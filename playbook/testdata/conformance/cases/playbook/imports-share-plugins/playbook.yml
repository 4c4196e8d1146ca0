- import_playbook: plays/inner.yml
  ignore_errors: true
  check_mode: true
- import_playbook: acme.web.deploy
