import ctypes
import os
import time


def trouble(kind):
    if kind == "exit":
        os._exit(3)
    if kind == "segfault":
        ctypes.string_at(0)
    if kind == "hang":
        time.sleep(600)
    if kind == "raise":
        raise ValueError("no luck")
    if kind == "object":
        return object()
    if kind == "print":
        print("noise", flush=True)
    return kind


class FilterModule:
    def filters(self):
        return {"trouble": trouble, "same": lambda value: value, "helper_pid": lambda _: os.getppid()}
