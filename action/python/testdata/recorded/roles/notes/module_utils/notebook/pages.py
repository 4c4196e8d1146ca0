from .storage import read_lines


class Notebook:
    def __init__(self, path):
        self.path, self.lines = path, read_lines(path)

    def text(self):
        return "".join(line + "\n" for line in self.lines)

    def keep(self, line, wanted):
        self.lines = [other for other in self.lines if other != line] + [line] * wanted

    def save(self):
        with open(self.path, "w") as f:
            f.write(self.text())
