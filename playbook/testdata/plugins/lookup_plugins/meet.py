import os
import time

from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    """Waits until so many calls are under way at once."""

    def run(self, terms, variables=None, **options):
        folder, count = terms
        os.mkdir(os.path.join(folder, variables["inventory_hostname"]))
        while len(os.listdir(folder)) < count:
            time.sleep(0.05)
        return [count]
