"""Variables of drover's, which are fetched when they are read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, cast

import drover_core as core
from drover_link import REVIVERS, TAG, defined, duplicate, flatten, link

TASK_VARIABLES = 0  # their number in every call


class Remote(Mapping[str, Any]):
    """A mapping of drover's, such as hostvars or one host's variables."""

    def __init__(self, number: int, holds_hosts: bool = False, raw: bool = False) -> None:
        self.handed_as = (number, link.calls)
        self.holds_hosts = holds_hosts
        self.raw = raw  # Its templates are left to the plugin.
        self.known: dict[str, tuple[Any, ...]] = {}  # Each tuple has the member, or is empty.
        link.hand(self, number)

    @property
    def number(self) -> int:
        number, call = self.handed_as
        if call != link.calls:
            raise core.errors.AnsibleError("the plugin has kept variables from an earlier call, which cannot be read any more")
        return number

    def fetch(self, key: str) -> tuple[Any, ...]:
        if key not in self.known:
            self.known[key] = link.ask("get", of=self.number, key=flatten(key), raw=self.raw)
        return self.known[key]

    def __getitem__(self, key: str) -> Any:
        if self.fetch(key):
            return defined(self.known[key][0])
        if self.holds_hosts:
            return core.undefined(f"hostvars['{key}']")
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return bool(link.ask("has", of=self.number, key=flatten(key)))

    def __iter__(self) -> Iterator[str]:
        return iter(link.ask("keys", of=self.number))

    def __len__(self) -> int:
        return len(link.ask("keys", of=self.number))

    def __deepcopy__(self, memo: object) -> Remote:
        return self

    def __repr__(self) -> str:
        return repr(dict(self))

    def raw_get(self, host: str) -> Any:
        """Return a host's variables with their templates, as Ansible's HostVars does."""
        found = self[host]
        return Variables(found.number) if isinstance(found, Remote) else found


REVIVERS["mapping"] = Remote


def differ(first: object, second: object) -> bool:
    try:
        return first != second
    except Exception:  # noqa: BLE001
        return True  # An undefined member has been replaced.


if TYPE_CHECKING:
    PassesForDict = object  # The checker finds no order in which a class can have both bases.
else:
    PassesForDict = dict


class Variables(MutableMapping[str, Any], PassesForDict):
    """A task's variables, with their templates. Plugins take it for a dict, and may change it."""

    def __init__(self, number: int) -> None:
        dict.setdefault(cast(Any, self), TAG)  # Some of Python's C code takes a dict with no storage for empty.
        self.base = Remote(number, raw=True)
        self.changed: dict[str, Any] = {}
        self.removed: set[str] = set()
        # The lists and dicts of base as they came, since the plugin may change them in place.
        self.pristine: dict[str, Any] = {}

    def differences(self) -> dict[str, Any]:
        """Return the variables that are not as drover has them."""
        edited = {key: self.base.known[key][0] for key, was in self.pristine.items() if differ(was, self.base.known[key][0])}
        return {key: value for key, value in {**edited, **self.changed}.items() if key not in self.removed}

    def __getitem__(self, key: str) -> Any:
        if key in self.changed:
            return self.changed[key]
        if key in self.removed:
            raise KeyError(key)
        if not self.base.fetch(key):
            if key == "omit" and not core.MARKS_TRUST:
                return core.OMIT
            raise KeyError(key)
        value = self.base.known[key][0]
        if key not in self.pristine and isinstance(value, (list, dict)):
            self.pristine[key] = duplicate(value)
        return value

    def __setitem__(self, key: str, value: Any) -> None:
        self.changed[key] = value
        self.removed.discard(key)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self.changed.pop(key, None)
        self.removed.add(key)

    def __iter__(self) -> Iterator[str]:
        return iter({key: None for key in (*self.base, *self.changed) if key not in self.removed})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __or__(self, other: Any) -> Any:
        both = self.copy()
        both.update(other)
        return both

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        twin = Variables(self.base.number)
        twin.changed = {key: duplicate(value) for key, value in self.differences().items()}
        twin.removed = set(self.removed)
        return twin

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> Variables:
        twin = Variables(self.base.number)
        twin.base = self.base
        twin.pristine = self.pristine
        twin.changed = dict(self.changed)
        twin.removed = set(self.removed)
        return twin

    __copy__ = copy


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


class ContextVariables(Remote):
    """The variables of a filter's context, where one that is undefined can be tested for."""

    def __getitem__(self, key: str) -> Any:
        if not self.fetch(key):
            raise KeyError(key)
        return self.known[key][0]

    def __contains__(self, key: Any) -> bool:
        return bool(self.fetch(key))
