"""Runs an action plugin, with methods of ActionBase that leave the host to drover."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import drover_core as core
import drover_templar
from drover_connection import Connection, run
from drover_link import defined, flatten, link
from drover_loader import new_loader
from drover_variables import TASK_VARIABLES, Variables, describe

actions = core.module("ansible.plugins.action")


def variables_of(task_vars: Any) -> dict[str, Any]:
    return describe(task_vars or Variables(TASK_VARIABLES))


def connection_of(action: Any) -> Connection:
    if not isinstance(action._connection, Connection):
        name = getattr(action._connection, "transport", action._connection)
        raise core.errors.AnsibleError(
            f"the action uses the connection plugin '{name}', and connection plugins written in Python do not run in drover"
        )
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

    def _remote_chmod(self: Any, paths: list[str], mode: str, sudoable: bool = False) -> dict[str, Any]:
        connection = connection_of(self)
        login = not sudoable and connection.transfers_as_login(paths[0])
        return connection.command("chmod -- " + shlex.join([mode, *paths]), None, login=login)

    def _fixup_perms2(self: Any, remote_paths: list[str], remote_user: object = None, execute: bool = True) -> list[str]:
        if execute:
            result = self._remote_chmod(remote_paths, "u+x")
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
    loader = new_loader(request["basedir"])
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
