class FilterModule:
    def filters(self):
        return dict.fromkeys("beside_role two_roles role_configured".split(), lambda _: "roles/one/filter_plugins/n")
