"""Loads and calls plugins, for each request that drover can make."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import drover_core as core
import drover_templar
from drover_jinja import new_environment
from drover_link import defined, flatten, link
from drover_loader import new_loader
from drover_variables import TASK_VARIABLES, ContextVariables, Remote, Variables


class CommandLine(Mapping[str, Any]):
    """Ansible's context.CLIARGS, as far as the run's variables tell."""

    VARIABLES: ClassVar = {
        "check": "ansible_check_mode",
        "diff": "ansible_diff_mode",
        "forks": "ansible_forks",
        "inventory": "ansible_inventory_sources",
        "skip_tags": "ansible_skip_tags",
        "subset": "ansible_limit",
        "tags": "ansible_run_tags",
        "verbosity": "ansible_verbosity",
    }

    def __getitem__(self, option: str) -> Any:
        name = self.VARIABLES[option]
        return Remote(TASK_VARIABLES).get(name) if link.calls else None

    def __iter__(self) -> Iterator[str]:
        return iter(self.VARIABLES)

    def __len__(self) -> int:
        return len(self.VARIABLES)


core.module("ansible.context").CLIARGS = CommandLine()


@functools.cache
def table(kind: str, file: str) -> dict[str, Any]:
    """Return the filters or tests in a file that belongs to no collection."""
    stem = os.path.basename(file).removesuffix(".py")
    name = f"ansible.plugins.{kind}.{zlib.crc32(os.fsencode(file))}_{stem}"
    spec: Any = importlib.util.spec_from_file_location(name, file)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    plugin = getattr(module, kind.title() + "Module", None)
    # A file without the class is a helper of the plugins beside it.
    return dict(getattr(plugin(), kind + "s")()) if plugin else {}


@functools.cache
def function(kind: str, name: str, file: str) -> Any:
    return table(kind, file)[name] if file else core.load(kind, name).j2_function


@functools.cache
def actions() -> Any:
    """Import the support for actions on first need, since that takes a while."""
    module = core.module("drover_action")
    module.install()
    return module


def load(request: dict[str, Any]) -> None:
    """Import what the request needs."""
    kind, name, file = request["kind"], request["name"], request["file"]
    if kind in ("filter", "test"):
        if name:
            function(kind, name, file)
        else:
            table(kind, file)
        return
    if kind == "action":
        actions()
    found = core.load(kind, name, class_only=True)
    loaded = sys.modules[found.__module__].__file__ if found.__module__ == f"ansible.plugins.{kind}.{name}" else None
    if file and loaded and not os.path.samefile(file, loaded):
        raise core.errors.AnsibleError(f"{file} came too late: {loaded} was already in use under the name '{name}'")


def preload(request: dict[str, Any]) -> None:
    """Import what all workers for such a request may share."""
    if request["kind"] == "action":
        load(request)
    elif request["kind"] in ("inventory", "vars"):
        core.module("drover_inventory")


def list_names(request: dict[str, Any]) -> Any:
    return list(table(request["kind"], request["file"]))


def arguments(plugin: object, request: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    args, kwargs = list(request["args"]), dict(request["kwargs"])
    if not core.takes_undefined(plugin):
        for argument in (*args, *kwargs.values()):
            defined(argument)
    return args, kwargs


@functools.cache
def environment() -> Any:
    return new_environment([])


def call_function(request: dict[str, Any]) -> Any:
    plugin = function(request["kind"], request["name"], request["file"])
    args, kwargs = arguments(plugin, request)
    wanted = getattr(getattr(plugin, "jinja_pass_arg", None), "name", None)
    if wanted:
        context = core.jinja2.runtime.Context(environment(), ContextVariables(TASK_VARIABLES), None, {})
        args.insert(0, {"context": context, "eval_context": context.eval_ctx, "environment": environment()}[wanted])
    result = plugin(*args, **kwargs)
    return bool(result) if request["kind"] == "test" else flatten(result)


def call_lookup(request: dict[str, Any]) -> Any:
    loader = new_loader(request["basedir"])
    variables = Variables(TASK_VARIABLES)
    plugin = core.load("lookup", request["name"], loader=loader, templar=drover_templar.OwnTemplar(loader, variables))
    terms, options = arguments(plugin, request)
    try:
        found = plugin.run(terms, variables=variables, **options)
        if core.MARKS_TRUST and not isinstance(found, (list, tuple)):
            raise core.errors.AnsibleError(f"it returned {type(found).__name__}, which is no list")
        return flatten(found)
    finally:
        loader.cleanup_all_tmp_files()


HANDLERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "load": lambda request: None,
    "names": list_names,
    "function": call_function,
    "lookup": call_lookup,
    "action": lambda request: actions().run_action(request),
    "inventory": lambda request: core.module("drover_inventory").run_inventory(request),
    "vars": lambda request: core.module("drover_inventory").run_vars(request),
}
