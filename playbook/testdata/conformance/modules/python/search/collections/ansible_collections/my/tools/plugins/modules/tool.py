#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ..module_utils.old_name import name
module = AnsibleModule(dict(a=dict(), b=dict(), c=dict()), supports_check_mode=True)
module.exit_json(origin=name, given=module.params)
