from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    BYPASS_HOST_LOOP = True
    _VALID_ARGS = frozenset(["known"])

    def run(self, tmp=None, task_vars=None):
        self._supports_check_mode = False
        return super().run(tmp, task_vars)
