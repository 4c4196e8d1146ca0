class FilterModule:
    def filters(self):
        return dict.fromkeys(["beside_role", "beside_configured", "later_file", "earlier_file", "upper", "to_json"], lambda _: "filter_plugins/m")
