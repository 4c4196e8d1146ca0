class FilterModule:
    def filters(self):
        return dict.fromkeys(["later_file"], lambda _: "filter_plugins/z")
