import os

from ansible.inventory.host import Host
from ansible.plugins.vars import BaseVarsPlugin
from ansible.release import __version__

TRUST = {"trusted_as_template": True} if tuple(map(int, __version__.split(".")[:2])) >= (2, 19) else {}


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities):
        super().get_vars(loader, path, entities)
        found = {}
        for entity in entities:
            name = os.path.join(path, "more", entity.name + ".yml")
            if os.path.exists(name):
                found.update(loader.load_from_file(name, **TRUST))
            if isinstance(entity, Host):
                found["own_groups"] = sorted(group.name for group in entity.get_groups())
            elif entity.name == "web":
                found["members"] = [host.name for host in entity.get_hosts()]
        return found
