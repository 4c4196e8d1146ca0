#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.my.tools.plugins.module_utils import base
module = AnsibleModule(dict(a=dict(), b=dict(), c=dict()), supports_check_mode=True)
module.exit_json(origin=base.name, given=module.params)
