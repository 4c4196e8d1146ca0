"""Runs inventory plugins and vars plugins, whose trusted text is the author's templates."""

from __future__ import annotations

import functools
from typing import Any

import drover_core as core
from drover_link import flatten, link
from drover_loader import new_loader

InventoryData = core.module("ansible.inventory.data").InventoryData
Group = core.module("ansible.inventory.group").Group
Host = core.module("ansible.inventory.host").Host


def build(inventory: dict[str, Any]) -> Any:
    data = InventoryData()
    for name, variables in inventory["hosts"]:
        data.add_host(name)
        data.hosts[name].vars = variables
    for name, variables, priority, _, _ in inventory["groups"]:
        # Ansible's add_group would warn once more of a name that it frowns on.
        group = data.groups.setdefault(name, Group("unnamed"))
        group.name = name
        group.vars = variables
        group.priority = priority
    for name, _, _, hosts, _ in inventory["groups"]:
        for host in hosts:
            data.groups[name].add_host(data.hosts[host])
    for name, _, _, _, children in inventory["groups"]:
        for child in children:
            data.groups[name].add_child_group(data.groups[child])
    return data


def describe(data: Any) -> Any:
    hosts = [[host.name, host.vars] for host in data.hosts.values()]
    groups = [
        [group.name, group.vars, group.priority, [host.name for host in group.hosts], [child.name for child in group.child_groups]]
        for group in data.groups.values()
    ]
    return flatten({"hosts": hosts, "groups": groups}, templates=True)


def run_inventory(request: dict[str, Any]) -> Any:
    """Return the inventory with the source added, or None if the plugin does not take the source."""
    plugin = core.load("inventory", request["name"])
    source = request["source"]
    if not plugin.verify_file(source):
        return None
    data = build(request["inventory"])
    data.current_source = source
    data.processed_sources = request["earlier"]
    core.module("ansible.utils.vars").load_extra_vars = lambda loader: dict(request["extra_vars"])
    core.module("ansible.plugins.inventory").load_extra_vars = lambda loader: dict(request["extra_vars"])
    plugin.parse(data, new_loader(request["basedir"]), source, cache=not request["refresh"])
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    return describe(data)


@functools.lru_cache(maxsize=1)
def whole_inventory(_version: int) -> Any:
    data = build(link.ask("inventory"))
    data.reconcile_inventory()
    return data


class Lazy:
    """A host or group that has only its name until more is read. Few plugins do, and that takes the whole inventory."""

    name: str
    inventory_version: int

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__") or "vars" in vars(self):
            raise AttributeError(attribute)
        data = whole_inventory(self.inventory_version)
        if isinstance(self, Group):
            vars(self).update(vars(data.groups.get(self.name) or Group(self.name)))
        else:
            vars(self).update(vars(data.get_host(self.name) or Host(self.name)))
        return getattr(self, attribute)


LazyGroup = core.extend(Group, Lazy)
LazyHost = core.extend(Host, Lazy)


def entity(kind: Any, name: str, version: int) -> Any:
    made = kind.__new__(kind)
    made.name = name
    made.inventory_version = version
    return made


def run_vars(request: dict[str, Any]) -> Any:
    plugin = core.load("vars", request["name"])
    if not request["enabled"] and (getattr(plugin, "REQUIRES_ENABLED", False) or getattr(plugin, "REQUIRES_WHITELIST", False)):
        return {}
    if not request["of_inventory"] and plugin.has_option("stage") and plugin.get_option("stage") == "inventory":
        return {}
    entities = [entity(LazyGroup, name, request["version"]) for name in request["groups"]]
    if request["host"]:
        entities = [entity(LazyHost, request["host"], request["version"])]
    loader = new_loader(request["basedir"])
    if hasattr(plugin, "get_vars"):
        found = plugin.get_vars(loader, request["source"], entities)
    else:
        read = plugin.get_host_vars if request["host"] else plugin.get_group_vars
        found = {key: value for one in entities for key, value in read(one.name).items()}
    return flatten(found or {}, templates=True)
