class FilterModule:
    def filters(self):
        return dict.fromkeys("earlier_file".split(), lambda _: "filter_plugins/a")
