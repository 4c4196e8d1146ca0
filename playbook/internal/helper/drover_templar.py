"""Stand-ins for Ansible's templar and loader, which leave templates, YAML and vaults to drover."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import drover_core as core
from drover_link import TASK_VARIABLES, Remote, Variables, defined, flatten, link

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


def call(expression: str, **variables: object) -> Any:
    """Evaluate an expression of the helper's own, with the task's variables and these."""
    return link.ask("evaluate", own=expression, of=TASK_VARIABLES, variables=flatten(variables))


def call_global(name: str, /, *args: object, **kwargs: object) -> Any:
    return call(name + "(*_drover_args, **_drover_kwargs)", _drover_args=args, _drover_kwargs=kwargs)


def describe(variables: Any, over: Any = None) -> dict[str, Any]:
    """Return the members of a question that say which variables it is about. What drover has does not travel."""
    members: dict[str, Any] = {}
    if isinstance(variables, Remote):
        members.update(of=variables.number)
        variables = {}
    elif isinstance(variables, Variables):
        members.update(of=variables.base.number, without=sorted(variables.removed))
        variables = variables.differences()
    return {**members, "variables": flatten({**variables, **(over or {})}, templates=True)}


class Functions(dict[str, Any]):
    """Jinja's filters or tests, and drover's for any other name."""

    def __init__(self, own: Mapping[str, Any], operator: str) -> None:
        super().__init__(own)
        self.operator = operator

    def __missing__(self, name: str) -> Callable[..., Any]:
        if not name.replace(".", "_").isidentifier():
            raise KeyError(name)
        expression = f"_drover_subject {self.operator} {name}(*_drover_args, **_drover_kwargs)"
        return lambda subject, *args, **kwargs: call(
            expression, _drover_subject=subject, _drover_args=args, _drover_kwargs=kwargs
        )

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


class ContextVariables(Remote):
    """The variables of a filter's context, where one that is undefined can be tested for."""

    def __getitem__(self, key: str) -> Any:
        if not self.fetch(key):
            raise KeyError(key)
        return self.known[key][0]

    def __contains__(self, key: Any) -> bool:
        return bool(self.fetch(key))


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
                return self.evaluate_expression(variable) if "|" in variable else self.resolve_variable_expression(variable)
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


def trust_all(value: Any, texts: set[str]) -> Any:
    """Mark those strings in value as the author's that are in texts."""
    if isinstance(value, dict):
        return {key: trust_all(member, texts) for key, member in value.items()}
    if isinstance(value, list):
        return [trust_all(member, texts) for member in value]
    return core.trusted(value) if type(value) is str and value in texts else value


class Loader:
    """The methods of Ansible's DataLoader that parse. Its others serve as they are."""

    _get_file_contents: Callable[[str], tuple[bytes, bool]]
    path_dwim: Callable[[str], str]

    def load(self, data: Any, file_name: str | None = None, *_args: object, **_options: object) -> Any:
        text = data.decode() if isinstance(data, bytes) else data
        return self._parse(text, file_name or "<string>", core.is_trusted(text))

    def load_from_file(self, file_name: Any, *_args: object, trusted_as_template: bool = not core.MARKS_TRUST, **_options: object) -> Any:
        path = self.path_dwim(os.fsdecode(file_name))
        return self._parse(self._get_file_contents(path)[0].decode(errors="surrogateescape"), path, trusted_as_template)

    def _parse(self, text: str, path: str, trust: bool) -> Any:
        value, texts = link.ask("parse", text=flatten(text), file=path, trusted=trust)
        return trust_all(value, set(texts)) if trust else value


OwnTemplar = core.extend(core.templating.Templar, Templar)
OwnLoader = core.extend(core.module("ansible.parsing.dataloader").DataLoader, Loader)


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


def new_loader(basedir: str) -> Any:
    loader = OwnLoader()
    loader.set_basedir(basedir)
    # The passwords stay with drover. Ansible's code only asks whether there are some.
    loader._vault.secrets = [("drover", None)]
    loader._vault.decrypt = lambda data, *_args, **_kwargs: link.ask("decrypt", data=flatten(data))
    return loader
