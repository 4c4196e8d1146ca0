class FilterModule:
    def filters(self):
        return dict.fromkeys(["beside_role", "two_roles", "role_configured"], lambda _: "roles/one/filter_plugins/n")
