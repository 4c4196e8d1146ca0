#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule(dict(a=dict(), b=dict(), c=dict()), supports_check_mode=True)
module.exit_json(origin="collection", given=module.params)
