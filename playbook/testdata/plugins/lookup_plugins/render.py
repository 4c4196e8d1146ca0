from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        delimited, spaced, bare = terms
        return [
            self._templar.copy_with_new_env(variable_start_string="[%", variable_end_string="%]").template(delimited),
            self._templar.template(spaced.replace(" ", "")),
            self._templar.template(bare, convert_bare=True),
        ]
