"""Prints Python's answers for charset_test.go: python3 record.py [COUNT] > answers.jsonl

COUNT is the number of random inputs for each encoding. Input and output are in hexadecimal.
"""

import json
import random
import sys

count = int(sys.argv[1]) if len(sys.argv) > 1 else 6
random.seed(1)

PAGES = [
    "ascii",
    "US-ASCII",
    "Latin-1",
    "latin2",
    "latin9",
    "cp874",
    "windows-1250",
    "cp1251",
    "Windows-1252",
    "cp1253",
    "cp1254",
    "cp1256",
    "cp1257",
    "cp1258",
    "IBM437",
    "cp850",
    "cp852",
    "cp866",
    "cp037",
    "koi8-r",
    "mac-roman",
]
PAGES += [f"iso-8859-{n}" for n in range(1, 17) if n not in (11, 12)]
MIXED = ["utf-8", "utf_8_sig", "UTF-16", "utf-16-le", "utf-16be", "ascii", "latin-1", "cp1252"]
CHARS = "a\né€Ж😀\ufeff\ufffd"
DAMAGE = [b"\xff", b"\x81", b"\xe2\x82", b"\xf0\x9f\x98", b"\x00\xd8", b"\xdc\xdc", b"\xfe\xff", b"\xff\xfe", b"\xef\xbb\xbf"]


def record(op: str, name: str, handler: str, data: bytes) -> None:
    try:
        if op == "encode":
            want = data.decode().encode(name, handler).hex()
        else:
            want = data.decode(name, handler).encode("utf-8", "surrogateescape").hex()
    except UnicodeError:
        want = "error"
    print(json.dumps([op, name, handler, data.hex(), want]))


for name in PAGES:
    record("decode", name, "replace", bytes(range(256)))
    record("encode", name, "replace", "a\x85\xa0é€ЖΩ".encode())
for name in MIXED:
    for _ in range(count):
        text = "".join(random.choices(CHARS, k=random.randint(0, 3)))
        record("encode", name, random.choice(["strict", "ignore", "replace"]), text.encode())
        record("decode", name, "strict", text.encode(name, "ignore"))
        parts = [text.encode(name, "ignore"), random.choice(DAMAGE)]
        random.shuffle(parts)
        handlers = ["strict", "replace"]
        if name.lower().startswith(("utf-16", "utf_8_sig")):  # See Decode for what differs.
            handlers += [] if "\ufffd" in text else ["ignore"]
        else:
            handlers += ["ignore", "surrogateescape"]
        record("decode", name, random.choice(handlers), b"".join(parts))
