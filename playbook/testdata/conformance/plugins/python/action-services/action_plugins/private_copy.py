from ansible.plugins.action.copy import ActionModule as Copy


class ActionModule(Copy):
    def _execute_module(self, module_name=None, module_args=None, **options):
        if module_name.endswith("copy"):
            module_args["mode"] = "0600"
        return super()._execute_module(module_name, module_args, **options)
