from ansible.errors import AnsibleError
from ansible.plugins.loader import lookup_loader
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

try:
    from ansible.template import trust_as_template
except ImportError:
    trust_as_template = str

DOCUMENTATION = """
name: probe
options:
  colour:
    description: A setting with several sources.
    default: grey
    ini: [{section: probe, key: colour}]
    vars: [{name: probe_colour}]
"""

seen = []


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        self.set_options(var_options=variables, direct=options)
        self.variables = variables
        return getattr(self, "do_" + terms[0])(*terms[1:])

    def do_option(self):
        return [self.get_option("colour")]

    def do_raw(self, name):
        return [self.variables.get(name, "absent")]

    def do_length(self, name):
        return [len(self.variables[name])]

    def do_builtin(self, name, *terms):
        return lookup_loader.get(name, loader=self._loader, templar=self._templar).run(list(terms), variables=self.variables)

    def do_value(self, name):
        return [self._templar.template(self.variables[name])]

    def do_names(self, prefix):
        return sorted(name for name in dict(self.variables) if name.startswith(prefix))

    def do_render(self, name, more):
        path = self.find_file_in_search_path(self.variables, "templates", name)
        with open(path) as source:
            text = trust_as_template(source.read())
        variables = self.variables.copy()
        variables.update(more)
        with self._templar.set_temporary_context(available_variables=variables):
            return [self._templar.template(text, overrides={"variable_start_string": "[[", "variable_end_string": "]]"})]

    def do_load(self, name):
        return [self._loader.load_from_file(self.find_file_in_search_path(self.variables, "files", name))]

    def do_remember(self, word):
        seen.append(word)
        return list(seen)

    def do_fail(self):
        Display().warning("about to fail")
        raise AnsibleError("no luck")
