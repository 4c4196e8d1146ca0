class FilterModule:
    def filters(self):
        return dict.fromkeys("lower".split(), lambda _: "roles/late/filter_plugins/l")
