import os
import tempfile

from ansible.errors import AnsibleActionFail, AnsibleActionSkip
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp=None, task_vars=None):
        self._supports_async = True
        result = super().run(tmp, task_vars)
        self.task_vars = task_vars
        args = dict(self._task.args)
        result.update(getattr(self, "do_" + args.pop("do"))(**args))
        return result

    def do_describe(self, data):
        task = self._task
        return {"keys_seen": list(data), "modes": [task.check_mode, bool(task.diff)], "title": task.name, "needle": self._find_needle("files", "note")}

    def do_module(self, name, args):
        return self._execute_module(name, args, task_vars=self.task_vars, wrap_async=self._task.async_val)

    def do_action(self, name, args):
        task = self._task.copy()
        task.args = args
        action = self._shared_loader_obj.action_loader.get(
            name,
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        return action.run(task_vars={**self.task_vars, "extra": "given"})

    def do_edit(self, dest):
        self.task_vars["settings"]["size"] = 99
        self.task_vars = self.task_vars.copy()
        return self.do_action("template", {"src": "size.j2", "dest": dest})

    def do_pass_on(self, name):
        return {"ansible_facts": {"passed_on": self.task_vars[name]}}

    def do_command(self, text, stdin=None):
        return {"got": self._low_level_execute_command(text, in_data=stdin and stdin.encode())}

    def do_transfer(self, dest):
        folder = self._connection._shell.tmpdir
        script = self._transfer_data(os.path.join(folder, "script"), "#!/bin/sh\nprintf '\\377ran' > \"$1\"\n")
        self._fixup_perms2([folder, script])
        self._low_level_execute_command(f"{script} {dest}")
        with tempfile.TemporaryDirectory() as local:
            self._connection.fetch_file(dest, os.path.join(local, "back"))
            with open(os.path.join(local, "back"), "rb") as back:
                content = list(back.read())
        size = self._execute_remote_stat(dest, self.task_vars, follow=False)["size"]
        copied = self._execute_module("ansible.legacy.copy", {"src": script, "dest": dest + ".sh"}, task_vars=self.task_vars)
        self._remove_tmp_path(folder)
        return {"changed": copied["changed"], "content": content, "size": size, "folder": folder}

    def do_return(self, **result):
        return result

    def do_hide(self):
        self._task.no_log = True
        return {"_ansible_verbose_always": True, "msg": "hush" + "-hush"}

    def do_fail(self):
        raise AnsibleActionFail("no luck", result={"clue": 1})

    def do_skip(self):
        raise AnsibleActionSkip("not today")

    def do_crash(self):
        return {}["missing"]
