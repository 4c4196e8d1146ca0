class FilterModule:
    def filters(self):
        return dict.fromkeys("later_file".split(), lambda _: "filter_plugins/z")
