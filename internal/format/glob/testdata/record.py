"""Prints Python's answers for glob_test.go: python3 record.py [COUNT] > answers.json

COUNT is the number of random patterns for each of fnmatch and glob.
"""

import fnmatch
import glob
import itertools
import json
import os
import random
import re
import sys
import tempfile

count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
random.seed(1)

CHARS = "abc-]![^\\/.é\n*"
TEXTS = [""] + list(CHARS) + ["".join(pair) for pair in itertools.product("ab[]-", repeat=2)]
TEXTS += ["a/b", ".a", "a.b", "abc", "aab", "abab", "[a]", "[!]", "a\n", "a\\b", "éa"]
PATTERNS = [
    r"*",
    r"**",
    r"?",
    r"a*",
    r"*a",
    r"*a*b",
    r"*ab",
    r"a?b",
    r"[",
    r"[]",
    r"[!",
    r"[!]",
    r"[]]",
    r"[!]]",
    r"[]a]",
    r"[^a]",
    r"[a-c]",
    r"[!a-c]",
    r"[c-a]",
    r"[!c-a]",
    r"[c-ab]",
    r"[a-]",
    r"[-a]",
    r"[--a]",
    r"[a-c-é]",
    r"[a-é]",
    r"[\]",
    r"\*",
    r"a\b",
    r"[[]",
    r"[*]",
    r"[[a]",
    r"[a]]",
    r"*[",
    r"[a/b]",
] + [""]

FILES = ["a", "b", ".a", "[", "[a]", "a\\b", "é", "^", "d/a", "d/.b", "d/e/a", "d/e/b.c", ".h/a", "d.d/b"]
LINKS = {"link": "d/e", "broken": "missing"}
PARTS = [
    r"*",
    r"*",
    r"*",
    r"**",
    r"?",
    r".*",
    r"[a-d]",
    r"[!a]",
    r"[^a]",
    r"[",
    r"[[]*",
    r"*\b",
    r".",
    r"a",
    r"d",
    r"e",
    r".h",
    r"link",
    r"broken",
    r"d*",
    r"*.c",
] + [""]
PATHS = ["", "*/", "d//*", "d//e/*", "./*", "link/../*", "*/../a", "broken", "b*", "a/*", "*/.", "[d/]*"]

# Python drops a backward range and then takes a ! that has come first for a negation.
SLIP = re.compile(r"\[(?:[^!]-.)+!", re.DOTALL)

for _ in range(count):
    pattern = "".join(random.choices(CHARS + "ab*?[[]]--", k=random.randint(1, 4)))
    if random.random() < 0.5:
        pattern = "[" + pattern + "]" + random.choice(["", "", "*", "a", "]"])
    if not SLIP.search(pattern):
        PATTERNS.append(pattern)
    PATHS.append("/".join([random.choice(PARTS[:-1])] + random.choices(PARTS, k=random.randint(0, 2))))

with tempfile.TemporaryDirectory() as root:
    os.chdir(root)
    for name in FILES:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        open(name, "w").close()
    for name, target in LINKS.items():
        os.symlink(target, name)
    found = {pattern: sorted(glob.glob(pattern)) for pattern in PATHS}

matched = {p: [text for text in TEXTS if fnmatch.fnmatchcase(text, p)] for p in PATTERNS}


def lines(answers: dict[str, list[str]]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in answers.items()) + "\n}"


print(f'{{"texts": {json.dumps(TEXTS)},\n"files": {json.dumps(FILES)},\n"links": {json.dumps(LINKS)},')
print(f'"matched": {lines(matched)},\n"found": {lines(found)}}}')
