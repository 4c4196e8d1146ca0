"""Prints modules.json: what each module declares of its arguments.

Run it with the Python of Ansible. A module is started, and stopped as it hands
its declaration to AnsibleModule, which is before it does anything.
"""

import importlib
import json
import pathlib
import subprocess
import sys
from typing import Any, NoReturn

# Ansible is not installed where types are checked, and what it declares is dynamic.
basic: Any = importlib.import_module("ansible.module_utils.basic")
builtin: Any = importlib.import_module("ansible.modules")
Table = dict[str, Any]

# The modules of collections that drover has native actions for.
OTHERS = ["community.general.ini_file", "ansible.posix.authorized_key", "ansible.posix.sysctl"]
# An action plugin rewrites the arguments of these, so only the names of options hold for a task.
REWRITTEN = ["assemble", "command", "copy", "gather_facts", "package", "service", "shell", "template", "unarchive", "uri"]
# These hand the options that they do not know to another module.
HANDED_ON = {"gather_facts": "setup", "shell": "command", "template": "copy"}
# These are no modules to a task, or take whatever their back end does.
LEFT_OUT = ["__init__", "async_wrapper", "package", "service"]


class Declared(BaseException):
    pass


def stop(self: object, argument_spec: Table, add_file_common_args: bool = False, **rest: Any) -> NoReturn:
    common = basic.FILE_COMMON_ARGUMENTS if add_file_common_args else {}
    raise Declared({**common, **argument_spec}, rest)


def declaration(name: str) -> tuple[Table, Table] | None:
    """Returns a module's options and its other settings, or None if it is only documentation."""
    space, collection, short = name.split(".")
    package = "ansible.modules" if collection == "builtin" else f"ansible_collections.{space}.{collection}.plugins.modules"
    module = importlib.import_module(f"{package}.{short}")
    try:
        getattr(module, "main", lambda: None)()
    except Declared as declared:
        return declared.args[0], declared.args[1]
    return None


def describe(name: str, documented: Table) -> Table:
    """Returns a module's entry, which is empty if nothing is known of it."""
    short = name.split(".")[-1]
    declared = declaration(name)
    if declared is None and short not in REWRITTEN:
        return {}
    spec, settings = declared or ({}, {"supports_check_mode": True})
    options = {}
    aliases = {alias for about in spec.values() for alias in about.get("aliases", [])}
    for option, about in {**documented, **spec}.items():
        if option not in spec and (option in aliases or option == "free_form"):
            continue
        entry: Table = {"aliases": sorted(about.get("aliases", []))}
        if option in spec and short not in REWRITTEN:
            entry["required"] = about.get("required", False)
            if about.get("type", "str") == "str":
                entry["choices"] = sorted(str(choice) for choice in about.get("choices", []))
        options[option] = {key: value for key, value in entry.items() if value}
    described = {"options": options, "check": settings.get("supports_check_mode", False)}
    if short in REWRITTEN:
        return described
    # An option that has a default counts as given.
    defaulted = {option for option, about in spec.items() if about.get("default") is not None}
    groups = {
        "exclusive": settings.get("mutually_exclusive"),
        "oneOf": [group for group in settings.get("required_one_of") or [] if defaulted.isdisjoint(group)],
    }
    return described | {key: value for key, value in groups.items() if value}


def main() -> None:
    basic.AnsibleModule.__init__ = stop
    files = pathlib.Path(builtin.__file__).parent.glob("*.py")
    names = sorted("ansible.builtin." + file.stem for file in files if file.stem not in LEFT_OUT) + OTHERS
    program = pathlib.Path(sys.executable).with_name("ansible-doc")
    docs = json.loads(subprocess.run([program, "--json", *names], check=True, stdout=subprocess.PIPE).stdout)
    modules = {name.split(".")[-1]: describe(name, docs[name]["doc"].get("options") or {}) for name in names}
    for name, behind in HANDED_ON.items():
        modules[name]["options"] |= modules[behind]["options"]
    lines = [f'"{name}":' + json.dumps(module, sort_keys=True, separators=(",", ":")) for name, module in modules.items() if module]
    print("{\n" + ",\n".join(lines) + "\n}")


main()
