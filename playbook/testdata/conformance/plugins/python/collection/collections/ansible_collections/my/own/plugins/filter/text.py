from ansible_collections.my.own.plugins.plugin_utils.words import shout


class FilterModule:
    def filters(self):
        return {"shout": shout}
