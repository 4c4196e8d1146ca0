class FilterModule:
    def filters(self):
        return dict.fromkeys(["earlier_file"], lambda _: "filter_plugins/a")
