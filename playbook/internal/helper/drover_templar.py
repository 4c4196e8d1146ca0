"""A stand-in for Ansible's templar, which leaves templates to drover."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import drover_core as core
from drover_jinja import new_environment
from drover_link import defined, flatten, link
from drover_variables import TASK_VARIABLES, Remote, Variables, describe

HEADER = "#jinja2:"
VARIABLE_PATH = re.compile(r"""[A-Za-z_]\w*(\.\w+|\[(\w+|'[^'\\]*'|"[^"\\]*")\])*""")
SYNTAX = (
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "trim_blocks",
    "lstrip_blocks",
    "newline_sequence",
)


class Templar:
    """The public methods of Ansible's Templar, of 2.14 and of 2.20."""

    def __init__(self, loader: Any = None, variables: Any = None, **_ignored: object) -> None:
        self._basedir = loader.get_basedir() if loader else "."
        self._own_loader = loader
        self._variables = {} if variables is None else variables
        self._environment = new_environment([self._basedir])

    basedir = property(lambda self: self._basedir)
    environment = property(lambda self: self._environment)
    _loader = property(lambda self: self._own_loader)

    @property
    def available_variables(self) -> Any:
        return self._variables

    @available_variables.setter
    def available_variables(self, variables: Any) -> None:
        self._variables = variables

    _available_variables = available_variables

    def copy_with_new_env(self, environment_class: object = None, **changes: Any) -> Any:
        twin = type(self)(self._own_loader, self._variables)
        twin._change(searchpath=self._environment.loader.searchpath, **self._syntax())
        twin._change(**changes)
        return twin

    @contextlib.contextmanager
    def set_temporary_context(self, **changes: Any) -> Iterator[None]:
        earlier = (self._variables, self._environment)
        changed = self.copy_with_new_env(**changes)
        self._variables, self._environment = changed._variables, changed._environment
        try:
            yield
        finally:
            self._variables, self._environment = earlier

    def _change(self, searchpath: Any = None, available_variables: Any = None, **syntax: object) -> None:
        if searchpath is not None:
            self._environment.loader.searchpath = [searchpath] if isinstance(searchpath, str) else list(searchpath)
        if available_variables is not None:
            self._variables = available_variables
        for name, setting in syntax.items():
            if name in SYNTAX and setting is not None:
                setattr(self._environment, name, setting)

    def _syntax(self, overrides: Any = None) -> dict[str, Any]:
        settings = {name: getattr(self._environment, name) for name in SYNTAX}
        settings.update({name: setting for name, setting in (overrides or {}).items() if setting is not None})
        return settings

    def _ask(self, local_variables: Any = None, **members: object) -> Any:
        searchpath = flatten(self._environment.loader.searchpath)
        return link.ask("evaluate", searchpath=searchpath, **describe(self._variables, local_variables), **members)

    def is_possibly_template(self, data: object, overrides: Any = None) -> bool:
        syntax = self._syntax(overrides)
        starts = [syntax[part + "_start_string"] for part in ("block", "variable", "comment")]
        return isinstance(data, str) and (data.startswith(HEADER) or any(start in data for start in starts))

    def is_template(self, data: object) -> bool:
        if isinstance(data, Mapping):
            return any(map(self.is_template, data.values()))
        if isinstance(data, (list, tuple)):
            return any(map(self.is_template, data))
        return isinstance(data, str) and self.is_possibly_template(data) and core.is_trusted(data)

    templatable = is_template

    def template(self, variable: Any, convert_bare: object = False, *args: Any, **options: Any) -> Any:
        if isinstance(variable, Remote):
            return variable
        if isinstance(variable, Mapping):
            return {key: self.template(member, False, *args, **options) for key, member in variable.items()}
        if isinstance(variable, (list, tuple)):
            return [self.template(member, False, *args, **options) for member in variable]
        if not isinstance(variable, str) or not core.is_trusted(variable):
            return defined(variable)
        if convert_bare is True and not self.is_possibly_template(variable):
            name = variable.split("|")[0].split(".")[0].split("[")[0]
            if "|" in variable or name in self._variables:
                return self._ask(expression=variable, trusted=core.is_marked(variable), or_text=True)
        return self.do_template(variable, *args, **options)

    def do_template(
        self,
        data: Any,
        preserve_trailing_newlines: bool = True,
        escape_backslashes: bool = True,
        fail_on_undefined: object = None,
        overrides: Any = None,
        **_ignored: object,
    ) -> Any:
        if not self.is_possibly_template(data, overrides) or not core.is_trusted(data):
            return data
        text = str.removesuffix(data, "" if preserve_trailing_newlines else "\n")
        try:
            rendered = self._ask(template=self._with_header(text, overrides), file=not escape_backslashes)
        except core.errors.AnsibleUndefinedVariable:
            if fail_on_undefined is False:
                return data
            raise
        return rendered

    def _with_header(self, text: str, overrides: Any) -> str:
        """Put the syntax that is not the default in a first line, before what the text's own says."""
        pairs = [f"{name}:{setting!r}" for name, setting in self._syntax(overrides).items() if setting != DEFAULT_SYNTAX.get(name)]
        if not pairs:
            return text
        rest = "," + text[len(HEADER) :] if text.startswith(HEADER) else "\n" + text
        return HEADER + ",".join(pairs) + rest

    def evaluate_expression(self, expression: str, local_variables: Any = None, escape_backslashes: bool = True) -> Any:
        return self._ask(local_variables, expression=expression, trusted=core.is_marked(expression))

    def evaluate_conditional(self, conditional: Any) -> Any:
        if isinstance(conditional, bool):
            return conditional
        return self._ask(condition=conditional, trusted=core.is_marked(conditional))

    def resolve_variable_expression(self, expression: str, local_variables: Any = None) -> Any:
        if not VARIABLE_PATH.fullmatch(expression):
            raise core.errors.AnsibleError(f"Invalid variable expression: {expression}")
        return self._ask(local_variables, own=expression)

    def _lookup(self, name: str, *args: object, **kwargs: object) -> Any:
        terms = {"_drover_args": [name, *args], "_drover_kwargs": kwargs}
        return self._ask(terms, own="lookup(*_drover_args, **_drover_kwargs)")


DEFAULT_SYNTAX = Templar()._syntax()


OwnTemplar = core.extend(core.templating.Templar, Templar)


def leave_to_drover(builtin: Any, name: str) -> None:
    """Have drover do the work of those of Ansible's own lookups that reach into its template engine."""
    original = builtin.run

    def run(self: Any, terms: Any, variables: Any = None, **options: object) -> Any:
        if core.replaces_methods(self, builtin):
            return original(self, terms, variables, **options)
        templar = OwnTemplar(self._loader, variables or Variables(TASK_VARIABLES))
        return templar._lookup("ansible.builtin." + name, *terms, wantlist=True, **options)

    if core.MARKS_TRUST and name in ("first_found", "template", "vars"):
        builtin.run = run


def install() -> None:
    """Make every Templar that a plugin, or Ansible's code, makes one of these."""
    core.on_builtin(core.module("ansible.plugins.lookup").LookupBase, leave_to_drover)
    core.templating.Templar.__new__ = staticmethod(lambda *_args, **_kwargs: object.__new__(OwnTemplar))
