"""What the helper needs of ansible-core, whose releases differ in it.

From 2.19 on, only text that is marked as trusted is a template. Before, all text is, unless it is marked as unsafe.
"""

from __future__ import annotations

import importlib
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
OMIT = "__omit_place_holder__drover"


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
    return str(getattr(error, "message", None) or error)


def extend(base: type, mixin: type) -> Any:
    """Return a subclass of one of Ansible's classes, with the methods of mixin."""
    return type(base.__name__, (mixin, base), {})


def load(kind: str, name: str, *args: object, **kwargs: object) -> Any:
    """Return what Ansible's loader makes of a plugin's name."""
    plugin = getattr(loaders, kind + "_loader").get(name, *args, **kwargs)
    if plugin is None:
        raise errors.AnsibleError(f"No {kind} plugin named '{name}' was found.")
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
    if module("ansible.constants").DEPRECATION_WARNINGS:
        display.deprecated = method("warning", "Deprecated: ")
