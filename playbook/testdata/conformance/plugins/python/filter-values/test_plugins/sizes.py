class TestModule:
    def tests(self):
        return {"longer": lambda value, than=1: len(value) > than}
