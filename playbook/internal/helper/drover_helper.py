"""The helper process. It imports Ansible, and forks the workers that run plugins.

Its arguments are its private folder and the folder that holds the package "ansible".
"""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib.util
import os
import shutil
import signal
import socket
import sys
import traceback
from typing import Any, NoReturn

FOLDER, SITE = sys.argv[1:]
CONTROL = 3  # the descriptor of the socket to drover
leave = os._exit


def log_to_own_file() -> None:
    """Send a worker's output where drover looks after a crash."""
    log = os.open(os.path.join(FOLDER, f"{os.getpid()}.log"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.close(log)


def leave_with_stack(status: int) -> NoReturn:
    os.write(2, b"The plugin ended the process with status %d.\n" % status)
    faulthandler.dump_traceback(2, all_threads=False)
    leave(status)


# The stack is written on a crash, and when drover asks for it, which also ends the process.
faulthandler.enable(2)
signal.signal(signal.SIGUSR1, signal.SIG_DFL)
faulthandler.register(signal.SIGUSR1, 2, chain=True)

found = importlib.util.find_spec("ansible")
if not found or not os.path.samefile(os.path.dirname(found.origin or "/"), os.path.join(SITE, "ansible")):
    sys.path.insert(1, SITE)

import drover_core as core
import drover_plugins
import drover_templar
from drover_link import flatten, link


def search(request: dict[str, Any]) -> None:
    if "folders" in request:
        core.search(request["folders"], request["playbooks"])


def describe(error: BaseException) -> dict[str, Any]:
    """Return an exception as a reply."""
    # Only the use of an undefined value makes the result undefined. Any other error is a failure.
    handed = link.handed.get(id(error)) or link.handed.get(id(getattr(error, "source", None)))
    if handed:
        return {"handed": handed[1]}
    reply = {"error": core.message_of(error)}
    if isinstance(error, core.jinja2.UndefinedError):
        reply["kind"] = "undefined"
    elif isinstance(error, core.errors.AnsibleConnectionFailure):
        reply["kind"] = "unreachable"
    elif not isinstance(error, core.errors.AnsibleError):
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if os.path.dirname(frame.filename) != FOLDER] or stack
        reply["error"] = f"{type(error).__name__}: {error}"
        reply["traceback"] = "Traceback (most recent call last):\n" + "".join(traceback.format_list(frames))
    return {key: flatten(text) for key, text in reply.items()}


def serve(request: dict[str, Any]) -> dict[str, Any]:
    try:
        search(request)
        drover_plugins.load(request)
    except BaseException as error:  # noqa: BLE001
        return {**describe(error), "kind": "unloadable"}
    try:
        return {"value": drover_plugins.HANDLERS[request["do"]](request)}
    except BaseException as error:  # noqa: BLE001
        return describe(error)


def work(sock: socket.socket) -> NoReturn:
    """Answer requests, one at a time, until drover closes the socket."""
    os.setsid()  # What the plugin starts can then be killed with it.
    log_to_own_file()
    link.open(sock)
    with contextlib.suppress(EOFError, OSError):
        while True:
            link.handed.clear()
            link.calls += 1
            request = link.receive()
            link.send(serve(request))
    leave(0)


def fork_workers(control: socket.socket, workers: set[int]) -> None:
    """Fork a worker for each socket that drover sends, until it hangs up."""
    ended: set[int] = set()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        request = link.receive()
        # Until it is waited for, no other process can get the number that drover may still kill.
        ended |= workers.intersection(request["ended"])
        gone = {pid for pid in ended if os.waitpid(pid, os.WNOHANG)[0]}
        ended -= gone
        workers -= gone
        # As in Ansible, only actions are imported before the fork: what others open or start on import is their worker's own.
        # A worker meets the same error, and reports it.
        with contextlib.suppress(BaseException):
            search(request)
            drover_plugins.preload(request)
        gc.freeze()  # The collector would make the worker copy every page.
        with socket.socket(fileno=descriptors[0]) as sock:
            sock.set_inheritable(False)
            pid = os.fork()
            if pid == 0:
                link.reader.close()
                control.close()
                try:
                    work(sock)
                finally:
                    traceback.print_exc()
                    leave(1)
        workers.add(pid)
        link.send({"value": pid})


def show(level: str, text: str) -> None:
    if link.calls:  # The parent process has nobody to tell.
        link.ask("show", level=level, text=flatten(text))


def main() -> NoReturn:
    control = socket.socket(fileno=CONTROL)
    control.set_inheritable(False)
    control.setblocking(True)
    link.open(control)
    core.redirect_display(show)
    core.start()
    drover_templar.install()
    os._exit = leave_with_stack
    workers: set[int] = set()
    with contextlib.suppress(EOFError, ConnectionError):
        fork_workers(control, workers)
    # The run has ended, or drover has been killed.
    for pid in workers:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    shutil.rmtree(FOLDER, ignore_errors=True)
    leave(0)


main()
