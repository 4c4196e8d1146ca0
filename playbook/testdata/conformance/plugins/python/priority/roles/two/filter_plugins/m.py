class FilterModule:
    def filters(self):
        return dict.fromkeys(["two_roles", "same_file_name"], lambda _: "roles/two/filter_plugins/m")
