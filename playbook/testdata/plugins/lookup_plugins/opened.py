from os import O_RDONLY, open, read

from ansible.plugins.lookup import LookupBase

source = open(__file__, O_RDONLY)


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return [read(source, 4).decode()]
