from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

DOCUMENTATION = """
name: cloud
extends_documentation_fragment: [constructed]
options:
  plugin: {description: Its name., required: true}
"""


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "cloud"

    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path)
        self._read_config_data(path)
        inventory.remove_host(inventory.get_host("gone"))
        inventory.add_host("c1")
        found = {"size": 3, "role": "db-main", "refreshed": not cache}
        for name, value in found.items():
            inventory.set_variable("c1", name, value)
        self._set_composite_vars(self.get_option("compose"), found, "c1", strict=True)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), found, "c1", strict=True)
