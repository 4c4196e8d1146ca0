import no_such_package


class FilterModule:
    def filters(self):
        return no_such_package.FILTERS
