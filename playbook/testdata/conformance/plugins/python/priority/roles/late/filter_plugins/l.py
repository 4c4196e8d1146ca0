class FilterModule:
    def filters(self):
        return dict.fromkeys(["lower"], lambda _: "roles/late/filter_plugins/l")
