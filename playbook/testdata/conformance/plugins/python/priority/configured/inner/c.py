class FilterModule:
    def filters(self):
        return dict.fromkeys(["beside_configured", "role_configured", "only_configured"], lambda _: "configured/inner/c")
