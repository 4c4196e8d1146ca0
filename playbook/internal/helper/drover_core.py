"""What the helper needs of ansible-core, whose releases differ in it.

From 2.19 on, only text that is marked as trusted is a template. Before, all text is, unless it is marked as unsafe.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any


def module(name: str) -> Any:
    """Import one of Ansible's or Jinja's modules, which have no types to check against."""
    return importlib.import_module(name)


errors = module("ansible.errors")
loaders = module("ansible.plugins.loader")
templating = module("ansible.template")
jinja2 = module("jinja2")

MARKS_TRUST = hasattr(templating, "trust_as_template")
OMIT = "__omit_place_holder__" + os.urandom(20).hex()  # No host can say it.

# The warnings since the loader was last asked for a plugin. They say which files it could not import.
skipped: list[str] = []


def trusted(text: str) -> str:
    """Return text as the author's, which the templar renders."""
    marked: str = templating.trust_as_template(text) if MARKS_TRUST else text
    return marked


def literal(text: str) -> str:
    """Return text as data, which the templar leaves alone."""
    marked: str = text if MARKS_TRUST else templating.wrap_var(text)
    return marked


def is_trusted(text: str) -> bool:
    if MARKS_TRUST:
        return bool(templating.is_trusted_as_template(text))
    return not hasattr(text, "__UNSAFE__")


def is_marked(text: str) -> bool:
    """Report whether text is positively the author's. An older release cannot tell that from a host's."""
    return MARKS_TRUST and is_trusted(text)


def vaulted(plain: str, encrypted: str) -> str:
    """Return the plain text of a !vault value as an object of its own, marked as this release marks it."""
    if not MARKS_TRUST:
        return literal(plain)
    tag = module("ansible._internal._datatag._tags").VaultedValue(ciphertext=encrypted)
    marked: str = tag.tag(plain)
    return marked


def is_sealed(value: object) -> bool:
    """Report whether value is a !vault value that Ansible's own parser has made."""
    return type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def undefined(message: str) -> Any:
    if MARKS_TRUST:
        return templating.AnsibleUndefined(hint=message, _no_template_source=True)
    return templating.AnsibleUndefined(hint=message)


def takes_undefined(plugin: object) -> bool:
    """Report whether a plugin is called although an argument is undefined."""
    return not MARKS_TRUST or bool(getattr(plugin, "accept_args_markers", False))


def message_of(error: BaseException) -> str:
    try:
        return str(getattr(error, "message", None) or error)
    except Exception:  # noqa: BLE001
        return "its message holds an undefined value"


def extend(base: type, mixin: type) -> Any:
    """Return a subclass of one of Ansible's classes, with the methods of mixin."""
    return type(base.__name__, (mixin, base), {})


def on_builtin(base: Any, adapt: Callable[[Any, str], None]) -> None:
    """Have adapt called with each subclass of base that ansible-core itself defines, and the plugin's name."""
    folder = os.path.dirname(sys.modules[base.__module__].__file__ or "")

    def on_subclass(cls: Any, /, **_options: object) -> None:
        code = getattr(vars(cls).get("run"), "__code__", None)
        if code and os.path.dirname(code.co_filename) == folder:
            adapt(cls, os.path.basename(code.co_filename).removesuffix(".py"))

    base.__init_subclass__ = classmethod(on_subclass)


def replaces_methods(plugin: object, builtin: type) -> bool:
    """Report whether a plugin has its own of any method of builtin but run. Only Ansible's code would call that."""
    own = [vars(plugin), *(vars(cls) for cls in type(plugin).__mro__ if cls not in builtin.__mro__)]
    names = {name for members in own for name in members if name != "run" and not name.startswith("__")}
    return any(callable(getattr(builtin, name, None)) for name in names)


def load(kind: str, name: str, *args: object, **kwargs: object) -> Any:
    """Return what Ansible's loader makes of a plugin's name."""
    skipped.clear()
    plugin = getattr(loaders, kind + "_loader").get(name, *args, **kwargs)
    if plugin is None:
        raise errors.AnsibleError(" ".join([f"No {kind} plugin named '{name}' was found.", *skipped]))
    return plugin


def start() -> None:
    """Make collections importable, which older releases do on import."""
    if hasattr(loaders, "init_plugin_loader"):
        loaders.init_plugin_loader([])


def search(folders: dict[str, list[str]], playbooks: list[str]) -> None:
    """Add the folders that playbooks and roles have brought."""
    module("ansible.utils.collection_loader").AnsibleCollectionConfig.playbook_paths = playbooks
    for kind, paths in folders.items():
        for path in paths or ():
            getattr(loaders, kind + "_loader").add_directory(path)


def redirect_display(show: Callable[[str, str], None]) -> None:
    """Have what plugins display go to show, with the name of its level."""

    def method(level: str, prefix: str = "") -> Callable[..., None]:
        def display(_self: object, msg: object, *_args: object, **kwargs: object) -> None:
            if level == "warning" and not prefix:
                skipped.append(str(msg))
            if not kwargs.get("log_only"):
                show(level, prefix + str(msg))

        return display

    def verbose(self: Any, msg: object, host: object = None, caplevel: int = 2) -> None:
        if self.verbosity > caplevel:
            show("output", str(msg))

    display = module("ansible.utils.display").Display
    display.display = method("output")
    display.verbose = verbose
    display.warning = display.error = method("warning")
    display.error_as_warning = lambda self, msg, exception, **_options: self.warning(f"{msg or ''} {message_of(exception)}".strip())
    if module("ansible.constants").DEPRECATION_WARNINGS:
        display.deprecated = method("warning", "Deprecated: ")
