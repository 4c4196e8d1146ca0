import collections.abc
import datetime
import pathlib

import jinja2
from ansible.errors import AnsibleFilterError, AnsibleUndefinedVariable


def kind(value):
    for known in (bool, int, float, str, bytes, list, tuple, dict, datetime.datetime, datetime.date, collections.abc.Mapping):
        if isinstance(value, known):
            return known.__name__
    return repr(value)


def made(name):
    return {
        "tuple": (1, "a"),
        "set": {3},
        "generator": (n * n for n in range(3)),
        "path": pathlib.PurePosixPath("/a/b"),
        "big": 2**70,
        "whole float": 2.0,
        "keys": {2: "two", None: "none", "z": 1, "a": 2},
        "template": "{{ 1 + 1 }}",
        "date": datetime.date(2024, 2, 29),
        "time": datetime.datetime(2024, 2, 29, 1, 2, 3, 4000, datetime.timezone(datetime.timedelta(hours=2))),
        "text": "żółć \U0001f600 \x00 \u2028",
    }[name]


def refuse(how):
    raise {"filter": AnsibleFilterError, "undefined": AnsibleUndefinedVariable, "python": KeyError}[how]("no luck")


@jinja2.pass_context
def in_context(context, name):
    return context.get(name, "absent")


@jinja2.pass_context
def of_host(context, host, name):
    return context["hostvars"][host].get(name)


@jinja2.pass_context
def call(context, value, name, *args):
    return context.environment.call_filter(name, value, args, context=context)


class FilterModule:
    def filters(self):
        return {
            "kind": kind,
            "made": made,
            "same": lambda value: value,
            "keys_of": lambda value: list(value),
            "member": lambda value, key: value[key],
            "arguments": lambda *args, **kwargs: [list(args), list(kwargs.items())],
            "refuse": refuse,
            "in_context": in_context,
            "of_host": of_host,
            "call": call,
        }
