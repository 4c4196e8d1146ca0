#!/usr/bin/python
"""Runs the Python text that a test gives it, and returns what that puts in out."""
import os
import subprocess
import sys
import time

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common import respawn

module = AnsibleModule(dict(code=dict(), data=dict(type="raw"), secret=dict(no_log=True)), supports_check_mode=True)
out = {}
exec(module.params["code"])
module.exit_json(**out)
