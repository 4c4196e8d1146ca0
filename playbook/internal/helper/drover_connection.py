"""The connection that an action plugin gets. All that it does goes through drover's actions."""

from __future__ import annotations

import functools
import getpass
import os
import types
from collections.abc import Mapping
from typing import Any

import drover_core as core
from drover_link import flatten, link
from drover_variables import TASK_VARIABLES, Remote


def trusted_in(args: Mapping[str, Any]) -> list[str]:
    """Return the texts that the plugin has marked as fit to be conditions or expressions."""
    members = [member for value in args.values() for member in (value if isinstance(value, list) else [value])]
    return [flatten(text) for text in members if isinstance(text, str) and core.is_marked(text)]


def run(task: Any, name: str, args: Mapping[str, Any], **how: object) -> dict[str, Any]:
    """Run one of drover's actions or a module in the modes that task has now, and return its result."""
    environment = {key: value for layer in task.environment or [] for key, value in layer.items()}
    modes = {"check": task.check_mode, "diff": task.diff, "no_log": task.no_log, "environment": flatten(environment)}
    result: dict[str, Any] = link.ask("run", name=name, args=flatten(args), trusted=trusted_in(args), **{**modes, **how})
    result.setdefault("invocation", {"module_args": {}})
    return result


class Shell:
    """The sh plugin, whose temporary folder is made only if the action looks at it."""

    wants_tmpdir = False
    made_tmpdir: str | None = None

    @functools.cached_property
    def plugin(self) -> Any:
        plugin = core.load("shell", "sh")
        plugin.set_options(var_options=Remote(TASK_VARIABLES))
        return plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plugin, name)

    @property
    def tmpdir(self) -> str | None:
        if self.wants_tmpdir and not self.made_tmpdir:
            self.made_tmpdir = link.ask("make_temp")
        return self.made_tmpdir

    @tmpdir.setter
    def tmpdir(self, path: str | None) -> None:
        self.made_tmpdir = path
        self.wants_tmpdir = False


class Connection:
    """The connection of the task, as far as actions use one."""

    allow_executable = True
    connected = True
    has_native_async = False
    has_pipelining = True
    module_implementation_preferences = ("",)
    socket_path = None

    def __init__(self, task: Any, settings: dict[str, Any]) -> None:
        self.task = task
        self.settings = settings
        self.transport = self._load_name = self.ansible_name = settings["connection"]
        if self.transport == "local":
            settings["remote_user"] = getpass.getuser()
        self.default_user = settings["remote_user"]
        self.become: Any = None
        if settings["become"]:
            self.become = types.SimpleNamespace(name=settings["become_method"], get_option=self.get_option)
        self._shell = Shell()

    def get_option(self, option: str, *_args: object, **_kwargs: object) -> Any:
        return self.settings[{"host": "remote_addr", "user": "remote_user"}.get(option, option)]

    def has_option(self, option: str) -> bool:
        return option in self.settings

    def set_become_plugin(self, plugin: object) -> None:
        if plugin is not None:
            raise core.errors.AnsibleError("become plugins written in Python do not run in drover")
        self.become = None

    def command(self, text: str, stdin: Any, login: bool, **options: object) -> dict[str, Any]:
        args = {"cmd": os.fsdecode(text), "strip_empty_ends": False, **{key: value for key, value in options.items() if value}}
        if stdin:
            args.update(stdin=os.fsdecode(stdin), stdin_add_newline=False)
        # As in Ansible, it is for the plugin to leave out a command in check mode.
        result = run(self.task, "ansible.builtin.shell", args, check=False, login=login)
        if "rc" not in result:
            raise core.errors.AnsibleError(result.get("msg"))
        return {key: result[key] for key in ("rc", "stdout", "stdout_lines", "stderr", "stderr_lines")}

    def exec_command(self, cmd: str, in_data: Any = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        result = self.command(cmd, in_data, login=True)
        return result["rc"], os.fsencode(result["stdout"]), os.fsencode(result["stderr"])

    def transfers_as_login(self, remote: str) -> bool:
        """Files travel as the login, but a temporary folder is an unprivileged become user's own."""
        folder = self._shell.made_tmpdir
        return not (folder and remote.startswith(folder) and self.settings["owns_temp"])

    def transfer(self, name: str, remote: str, **args: object) -> None:
        if "$" in remote:  # drover's actions would expand it.
            raise core.errors.AnsibleError(f"cannot transfer {remote}: its name has a dollar sign")
        result = run(self.task, name, args, check=False, diff=False, login=self.transfers_as_login(remote))
        if result.get("failed"):
            raise core.errors.AnsibleError(f"failed to transfer {remote}: {result.get('msg')}")

    def put_file(self, in_path: Any, out_path: Any) -> None:
        remote = os.fsdecode(out_path)
        self.transfer("ansible.builtin.copy", remote, src=os.path.abspath(os.fsdecode(in_path)), dest=remote, decrypt=False, follow=True)

    def fetch_file(self, in_path: Any, out_path: Any) -> None:
        remote = os.fsdecode(in_path)
        self.transfer("ansible.builtin.fetch", remote, src=remote, dest=os.path.abspath(os.fsdecode(out_path)), flat=True)

    def reset(self) -> None:
        link.ask("reset")

    def close(self) -> None:
        """The login is drover's to keep."""
