"""The Jinja environment that plugins get, whose other filters, tests and lookups are drover's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import drover_core as core
from drover_link import defined, flatten, link
from drover_variables import TASK_VARIABLES


def call(expression: str, **variables: object) -> Any:
    """Evaluate an expression of the helper's own, with the task's variables and these."""
    return link.ask("evaluate", own=expression, of=TASK_VARIABLES, variables=flatten(variables))


def call_global(name: str, /, *args: object, **kwargs: object) -> Any:
    return call(name + "(*_drover_args, **_drover_kwargs)", _drover_args=args, _drover_kwargs=kwargs)


class Functions(dict[str, Any]):
    """Jinja's filters or tests, and drover's for any other name."""

    def __init__(self, own: Mapping[str, Any], operator: str) -> None:
        super().__init__(own)
        self.operator = operator

    def __missing__(self, name: str) -> Callable[..., Any]:
        if not name.replace(".", "_").isidentifier():
            raise KeyError(name)
        expression = f"_drover_subject {self.operator} {name}(*_drover_args, **_drover_kwargs)"
        return lambda subject, *args, **kwargs: call(expression, _drover_subject=subject, _drover_args=args, _drover_kwargs=kwargs)

    def __contains__(self, name: object) -> bool:
        kind = "filter" if self.operator == "|" else "test"
        return super().__contains__(name) or bool(call("_drover_name is " + kind, _drover_name=name))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name]


def join_output(nodes: Iterable[Any]) -> Any:
    parts = list(nodes)
    return defined(parts[0]) if len(parts) == 1 else "".join(map(str, parts))


class NativeTemplate:
    def render(self: Any, *args: Any, **kwargs: Any) -> Any:
        return join_output(self.root_render_func(self.new_context(dict(*args, **kwargs))))


class NativeEnvironment:
    """From 2.19 on, output that is one value keeps its type. Unlike in Jinja's own kind, text is never parsed."""

    code_generator_class = core.module("jinja2.nativetypes").NativeCodeGenerator
    template_class = core.extend(core.jinja2.Template, NativeTemplate)
    concat = staticmethod(join_output)


Environment = core.extend(core.jinja2.Environment, NativeEnvironment) if core.MARKS_TRUST else core.jinja2.Environment


def new_environment(searchpath: list[str]) -> Any:
    """Return a Jinja environment, for a plugin that renders without the templar."""
    jinja2 = core.jinja2
    environment = Environment(trim_blocks=True, undefined=jinja2.StrictUndefined, loader=jinja2.FileSystemLoader(searchpath))
    environment.filters = Functions(environment.filters, "|")
    environment.tests = Functions(environment.tests, "is")
    environment.globals.update({name: functools.partial(call_global, name) for name in ("lookup", "query", "q", "now")})
    return environment
