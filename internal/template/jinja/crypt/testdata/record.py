"""Prints the C library's hashes for crypt_test.go: python3.11 record.py [COUNT] > hashes.jsonl"""

import crypt
import json
import random
import string
import sys

count = int(sys.argv[1]) if len(sys.argv) > 1 else 40
random.seed(1)


def salt(size: int) -> str:
    return "".join(random.choices("./" + string.ascii_letters + string.digits, k=size))


for i in range(count):
    password = "".join(random.choices("abXY01 $é€", k=random.choice([0, 1, 8, 16, 33, 64, 73, 150])))
    options: dict[str, str | int] = {"Scheme": ["md5", "sha256", "sha512", "bcrypt"][i % 4]}
    if options["Scheme"] == "md5":
        options.update(Salt=salt(random.randint(1, 8)))
        setting = "$1${Salt}"
    elif options["Scheme"] == "bcrypt":
        options.update(Salt=salt(22), Rounds=random.choice([4, 5]), Ident=random.choice(["2a", "2b", "2y"]))
        setting = "${Ident}${Rounds:02}${Salt}"
    else:
        options.update(Salt=salt(random.randint(1, 16)), Rounds=random.choice([1000, 1001, 5000]))
        setting = "$5$" if options["Scheme"] == "sha256" else "$6$"
        setting += "{Salt}" if options["Rounds"] == 5000 else "rounds={Rounds}${Salt}"
    answer = {"Password": password, **options, "Hash": crypt.crypt(password, setting.format(**options))}
    print(json.dumps(answer, ensure_ascii=False))
