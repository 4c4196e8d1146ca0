import contextlib
import os
import signal
import subprocess

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        args = dict(self._task.args)
        return getattr(self, "do_" + args.pop("do"))(**args)

    def do_module(self, name, args):
        return self._execute_module(name, args)

    def do_insist(self):
        with contextlib.suppress(AnsibleError):
            self._low_level_execute_command("reboot")
        return {}

    def do_who(self):
        path = os.path.join(self._make_tmp_path(), "note")
        self._transfer_data(path, "sent")
        self._fixup_perms2([path], execute=False)
        return {
            "task": self._low_level_execute_command(f"id -un; cat {path}")["stdout_lines"],
            "login": self._low_level_execute_command("id -un", sudoable=False)["stdout_lines"],
            "note": path,
        }

    def do_send(self, dest):
        path = self._transfer_data(os.path.join(self._make_tmp_path(), "note"), "sent")
        return self._execute_module("copy", {"src": path, "dest": dest})

    def do_give_up(self):
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with contextlib.suppress(KeyboardInterrupt):
            self._low_level_execute_command("sleep 1; echo first")
        return self._low_level_execute_command("echo second")

    def do_wait(self, pids):
        folder = self._make_tmp_path()
        child = subprocess.Popen(["sleep", "600"])
        with open(pids + ".new", "w") as out:
            out.write(f"{folder} {os.getppid()} {os.getpid()} {child.pid}")
        os.rename(pids + ".new", pids)
        child.wait()

    def do_leak(self, word):
        Display().warning(word)
        Display().display(word)
        raise ValueError(word)

    def do_read(self, name):
        with open(self._find_needle("files", name)) as source:
            return {"content": source.read(), "path": source.name}

    def do_connect(self):
        self._connection = self._shared_loader_obj.connection_loader.get("local", self._play_context, None)
        return self._low_level_execute_command("true")
