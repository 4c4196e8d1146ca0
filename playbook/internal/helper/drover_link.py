"""The link to drover: messages, and the values in them. encode.go describes the format."""

from __future__ import annotations

import base64
import collections
import datetime
import json
import pickle
import socket
import threading
from collections.abc import Iterator, Mapping, ValuesView
from collections.abc import Set as AbstractSet
from typing import Any

import drover_core as core

TAG = "\0"


class Link:
    """One process's socket. A call and the questions that it asks take turns on it."""

    def __init__(self) -> None:
        self.turn = threading.Lock()  # A plugin may ask from threads of its own.
        self.unread = False  # An answer is still to come, since a signal's exception has cut the wait for it short.
        self.calls = 0  # how many this process has begun to serve
        # Objects that stand for a value of drover's, by their id, with drover's number for it.
        self.handed: dict[int, tuple[object, int]] = {}

    def open(self, sock: socket.socket) -> None:
        self.sock = sock
        self.reader = sock.makefile("rb")

    def send(self, message: Mapping[str, object]) -> None:
        if self.unread:
            self.unread = False
            self.receive()
        data = json.dumps(message, ensure_ascii=False).encode()
        self.sock.sendall(len(data).to_bytes(4, "big") + data)

    def receive(self) -> dict[str, Any]:
        size = self.reader.read(4)
        if len(size) < 4:
            raise EOFError("drover has closed the link")
        message: dict[str, Any] = json.loads(self.reader.read(int.from_bytes(size, "big")), object_hook=revive)
        return message

    def ask(self, question: str, **members: object) -> Any:
        """Return drover's answer, or raise its error. The members have been through flatten."""
        with self.turn:
            self.send({"ask": question, **members})
            self.unread = True
            self.reader.peek(1)
            self.unread = False
            answer = self.receive()
        if "error" in answer:
            raise error_from(*answer["error"])
        return answer["value"]

    def hand(self, value: Any, number: int) -> Any:
        self.handed[id(value)] = (value, number)
        return value


link = Link()


def error_from(kind: str, message: str, number: int) -> Exception:
    error: Exception
    if kind == "undefined":
        error = core.errors.AnsibleUndefinedVariable(message)
    elif kind == "unreachable":
        error = link.hand(core.errors.AnsibleConnectionFailure(message), number)
    else:
        error = link.hand(core.errors.AnsibleError(message), number)
    return error


def broken(kind: str, message: str, number: int) -> Any:
    """Return a value that raises drover's error when it is used."""
    if kind == "undefined":
        return link.hand(core.undefined(message), number)
    return link.hand(core.jinja2.StrictUndefined(hint=message, exc=lambda _: error_from(kind, message, number)), number)


def defined(value: Any) -> Any:
    if isinstance(value, core.jinja2.Undefined):
        value._fail_with_undefined_error()
    return value


def duplicate(value: Any) -> Any:
    """Copy the lists and dicts in value, without touching a member that is undefined."""
    if type(value) in (dict, PartialDict):
        return type(value)({key: duplicate(member) for key, member in dict.items(value)})
    if type(value) in (list, PartialList):
        return type(value)(map(duplicate, list.copy(value)))
    return value


class PartialDict(dict[Any, Any]):
    """A dict with a member that is undefined or fails, which matters only if the plugin reads it."""

    def __getitem__(self, key: Any) -> Any:
        return defined(super().__getitem__(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return defined(super().get(key, default))

    def pop(self, key: Any, *default: Any) -> Any:
        return defined(super().pop(key, *default))

    def items(self) -> Any:
        return {key: self[key] for key in self}.items()

    def values(self) -> Any:
        return [self[key] for key in self]

    def __deepcopy__(self, memo: object) -> Any:
        return duplicate(self)


class PartialList(list[Any]):
    """The same for a list."""

    def __getitem__(self, index: Any) -> Any:
        return defined(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return map(defined, super().__iter__())

    def __deepcopy__(self, memo: object) -> Any:
        return duplicate(self)


REVIVERS: dict[str, Any] = {
    "broken": broken,
    "bytes": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "object": lambda data: pickle.loads(base64.b64decode(data)),
    "omit": lambda: core.OMIT,
    "pairs": dict,
    "partial": lambda value: PartialList(value) if isinstance(value, list) else PartialDict(value),
    "rawtext": lambda text: core.literal(base64.b64decode(text).decode(errors="surrogateescape")),
    "template": lambda text, number: link.hand(core.trusted(text), number),
    "text": core.literal,
    "tuple": lambda *members: members,
    "vault": lambda plain, encrypted, number: link.hand(core.vaulted(plain, encrypted), number),
}


def revive(members: dict[str, Any]) -> Any:
    if TAG not in members:
        return members
    tag, *parts = members[TAG]
    return REVIVERS[tag](*parts)


def tagged(*parts: object) -> dict[str, object]:
    return {TAG: parts}


def flatten(value: Any, templates: bool = False) -> Any:
    """Return value as JSON can hold it. Trusted text stays a template only if templates is set."""
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if id(value) in link.handed:
        return tagged("handed", link.handed[id(value)][1])
    if isinstance(value, core.jinja2.Undefined):
        return tagged("undefined", str(value._undefined_message))
    if isinstance(value, str) or core.is_sealed(value):
        return flatten_text(value if isinstance(value, str) else core.literal(str(value)), templates)
    if isinstance(value, (bytes, bytearray)):
        return tagged("bytes", base64.b64encode(value).decode())
    if isinstance(value, datetime.date):
        return tagged("datetime" if isinstance(value, datetime.datetime) else "date", value.isoformat())
    if isinstance(value, Mapping):
        entries = dict.items(value) if isinstance(value, PartialDict) else value.items()
        if all(type(key) is str and key.isascii() and key != TAG for key in value):
            return {key: flatten(member, templates) for key, member in entries}
        return tagged("pairs", [[flatten(key), flatten(member, templates)] for key, member in entries])
    if isinstance(value, (list, tuple, range, collections.deque, collections.UserList, AbstractSet, Iterator, ValuesView)):
        members = [flatten(member, templates) for member in (list.copy(value) if isinstance(value, PartialList) else value)]
        return tagged("tuple", members) if isinstance(value, tuple) else members
    return tagged("object", [type(value).__name__, flatten(str(value)), pickled(value)])


def pickled(value: object) -> str:
    try:
        return base64.b64encode(pickle.dumps(value)).decode()
    except Exception:  # noqa: BLE001
        return ""  # It cannot go on to another plugin.


def flatten_text(text: str, templates: bool) -> Any:
    if text == core.OMIT:
        return tagged("omit")
    if templates and "{" in text and core.is_trusted(text):
        return tagged("template", text)
    try:
        str.encode(text)
    except UnicodeEncodeError:
        return tagged("rawtext", base64.b64encode(str.encode(text, errors="surrogateescape")).decode())
    return text
