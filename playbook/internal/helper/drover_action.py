"""Runs an action plugin. All that it does on the host goes through drover's actions."""

from __future__ import annotations

import functools
import getpass
import os
import shlex
import types
from collections.abc import Callable, Mapping
from typing import Any

import drover_core as core
import drover_templar
from drover_link import TASK_VARIABLES, Remote, Variables, defined, flatten, link

actions = core.module("ansible.plugins.action")


def trusted_in(args: Mapping[str, Any]) -> list[str]:
    """Return the texts that the plugin has marked as fit to be conditions or expressions."""
    members = [member for value in args.values() for member in (value if isinstance(value, list) else [value])]
    return [flatten(text) for text in members if isinstance(text, str) and core.is_marked(text)]


def run(task: Any, name: str, args: Mapping[str, Any], **how: object) -> dict[str, Any]:
    """Run one of drover's actions or a module in the modes that task has now, and return its result."""
    environment = {key: value for layer in task.environment or [] for key, value in layer.items()}
    modes = {"check": task.check_mode, "diff": task.diff, "no_log": task.no_log, "environment": flatten(environment)}
    result: dict[str, Any] = link.ask("run", name=name, args=flatten(args), trusted=trusted_in(args), **{**modes, **how})
    result.setdefault("invocation", {"module_args": dict(args)})
    return result


def variables_of(task_vars: Any) -> dict[str, Any]:
    return drover_templar.describe(task_vars or Variables(TASK_VARIABLES))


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


def connection_of(action: Any) -> Connection:
    if not isinstance(action._connection, Connection):
        name = getattr(action._connection, "transport", action._connection)
        raise core.errors.AnsibleError(f"the action uses the connection plugin '{name}', and connection plugins written in Python do not run in drover")
    return action._connection


class HostMethods:
    """These take the place of ActionBase's methods."""

    def _execute_module(
        self: Any,
        module_name: str | None = None,
        module_args: Any = None,
        tmp: object = None,
        task_vars: object = None,
        persist_files: object = False,
        delete_remote_tmp: object = None,
        wrap_async: object = False,
        ignore_unknown_opts: object = False,
    ) -> dict[str, Any]:
        args = self._task.args if module_args is None else module_args
        login = connection_of(self).become is None
        how = {"module": True, "login": login, "detach": bool(wrap_async), "lenient": bool(ignore_unknown_opts)}
        return run(self._task, module_name or self._task.action, args, **how, **variables_of(task_vars))

    def _low_level_execute_command(
        self: Any,
        cmd: str,
        sudoable: bool = True,
        in_data: Any = None,
        executable: str | None = None,
        encoding_errors: object = None,
        chdir: str | None = None,
    ) -> dict[str, Any]:
        connection = connection_of(self)
        return connection.command(cmd, in_data, login=not sudoable or connection.become is None, executable=executable, chdir=chdir)

    def _early_needs_tmp_path(self: Any) -> bool:
        connection_of(self)._shell.wants_tmpdir = getattr(self, "TRANSFERS_FILES", False)
        return False

    def _make_tmp_path(self: Any, remote_user: object = None) -> Any:
        shell = connection_of(self)._shell
        shell.tmpdir = link.ask("make_temp")
        return shell.tmpdir

    def _remove_tmp_path(self: Any, tmp_path: str | None, force: bool = False) -> None:
        link.ask("remove_temp", path=tmp_path or connection_of(self)._shell.made_tmpdir)
        connection_of(self)._shell.tmpdir = None

    def _fixup_perms2(self: Any, remote_paths: list[str], remote_user: object = None, execute: bool = True) -> list[str]:
        connection = connection_of(self)
        if execute:
            text = "chmod u+x -- " + shlex.join(remote_paths)
            result = connection.command(text, None, login=connection.transfers_as_login(remote_paths[0]))
            if result["rc"] != 0:
                raise core.errors.AnsibleError(f"Failed to set the execute bit on remote files: {result['stderr']}")
        return remote_paths


class Current:
    """The task that this process is running."""

    entry: type | None = None  # the plugin's class
    search_path: tuple[str, ...] = ()
    position = ""


class Role:
    def __init__(self, name: str, path: str) -> None:
        self._role_name = name
        self._role_path = path

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return self._role_name

    __str__ = get_name


class TaskMethods:
    def get_search_path(self) -> list[str]:
        return list(Current.search_path)

    def get_path(self) -> str:
        return Current.position


def leave_to_drover(builtin: Any, name: str) -> None:
    """Have drover do the work of one of Ansible's own actions, when a plugin calls or extends it."""
    original: Callable[..., Any] = builtin.run

    @functools.wraps(original)
    def run_builtin(self: Any, tmp: object = None, task_vars: object = None) -> Any:
        if Current.entry is builtin or core.replaces_methods(self, builtin):
            return original(self, tmp, task_vars)
        how = {"login": connection_of(self).become is None, "detach": bool(self._task.async_val), **variables_of(task_vars)}
        return run(self._task, "ansible.builtin." + name, self._task.args, **how)

    if name != "normal":  # That only runs the task's module.
        builtin.run = run_builtin


def install() -> None:
    for name, method in vars(HostMethods).items():
        if not name.startswith("__"):
            setattr(actions.ActionBase, name, method)
    core.on_builtin(actions.ActionBase, leave_to_drover)


Task = core.extend(core.module("ansible.playbook.task").Task, TaskMethods)
PlayContext = core.module("ansible.playbook.play_context").PlayContext


def new_task(request: dict[str, Any], loader: Any) -> Any:
    task = Task()
    task._loader = loader
    for keyword, value in request["task"].items():
        setattr(task, keyword, value)
    task._resolved_action = task.action
    if request["role"]:
        task._role = Role(*request["role"])
    Current.search_path = tuple(request["search_path"])
    Current.position = request["position"]
    return task


def run_action(request: dict[str, Any]) -> Any:
    loader = drover_templar.new_loader(request["basedir"])
    task = new_task(request, loader)
    context = PlayContext()
    for keyword, value in {**request["settings"], "check_mode": task.check_mode, "diff": task.diff, "no_log": task.no_log}.items():
        setattr(context, keyword, value)
    variables = Variables(TASK_VARIABLES)
    core.module("ansible.utils.display").Display().verbosity = request["verbosity"]
    action = core.load(
        "action",
        request["name"],
        task=task,
        connection=Connection(task, request["settings"]),
        play_context=context,
        loader=loader,
        templar=drover_templar.OwnTemplar(loader, variables),
        shared_loader_obj=core.loaders,
    )
    Current.entry = type(action)
    try:
        result = defined(action.run(task_vars=variables))
    except (core.errors.AnsibleActionFail, core.errors.AnsibleActionSkip) as error:
        verdict = "skipped" if isinstance(error, core.errors.AnsibleActionSkip) else "failed"
        result = {**(error.result_contribution if core.MARKS_TRUST else error.result), verdict: True, "msg": core.message_of(error)}
        result.pop("exception", None)  # It was raised on purpose.
    finally:
        loader.cleanup_all_tmp_files()
        if task.no_log:
            link.ask("hide")
        if task.diff and not request["task"]["diff"]:
            link.ask("show_diffs")
    if not isinstance(result, Mapping):
        raise core.errors.AnsibleError(f"the action returned {type(result).__name__}, which is no dictionary")
    if result.get("_ansible_no_log"):
        link.ask("hide")
    return flatten({key: str(value) if key == "exception" else value for key, value in result.items()})
