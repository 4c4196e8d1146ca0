"""Runs Ansible modules for drover, each in a fork of this process.

A message is a line of JSON, then the bytes that it announces. Requests:

  {"id", "bundle", "args", "internal", "env", "limit"}
      runs a module. The first use of a bundle also has "define", and "sources"
      as [id, size] pairs for the zlib streams that follow. With "once" the
      module runs in this process, on its streams, and there is no reply.
  {"id", "stop": true}
      kills that run and all that it started.

A run's reply is {"id", "rc", "stdout", "stderr"} with the sizes of the two
streams, or {"id", "stale": true} if it did not start and needs a new process.
That has "outdated" too if the reason is that a new escalation would differ.

The bootstrap that reads this file defines PROGRAM, its text. Needs Python 3.5.
"""
import sys

if sys.version_info < (3, 5):
    sys.exit("drover needs Python 3.5 or later, and %s is %s" % (sys.executable, sys.version.split()[0]))
sys.path[:] = filter(None, sys.path)  # nothing is imported from the working directory

import _signal
import atexit
import gc
import glob
import importlib
import importlib.machinery
import importlib.util
import json
import locale
import os
import pwd
import re
import select
import signal
import site
import time
import traceback
import types
import zlib

GREETING = b"\ndrover-python "
ROOT = "/drover-modules"  # where files seem to be; nothing is there
BASIC = "ansible.module_utils.basic"
RESPAWN = "ansible.module_utils.common.respawn"
NEVER_WARM = {"antigravity", "this", "readline", "rlcompleter", "tkinter", "turtle", "idlelib"}
ACCOUNTS = ("/etc/passwd", "/etc/group")
LOCALES = ["/usr/lib/locale", "/usr/lib/locale/locale-archive"]  # the C library remembers what they lacked
MASK = "********"
GRACE = 1.0  # seconds between TERM and KILL
# Starts this program in another interpreter, from its standard input.
BOOTSTRAP = "import os, sys\nPROGRAM = b''\nwhile len(PROGRAM) < {0}: PROGRAM += os.read(0, {0} - len(PROGRAM)) or sys.exit(1)\nexec(PROGRAM)"


class Importer:
    """Imports the files of one bundle at a time from memory."""

    def __init__(self):
        self.sources = {}  # id: compressed text
        self.compiled = {}  # (name, id): code
        self.loaded = {}  # name: id
        self.files = {}  # name: [id, is a package]
        self.request = None

    def find_spec(self, name, path=None, target=None):
        if name not in self.files:
            return None
        spec = importlib.machinery.ModuleSpec(name, self, origin=self.path(name), is_package=self.files[name][1])
        spec.has_location = True
        return spec

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__spec__.name
        self.loaded[name] = self.files[name][0]
        exec(self.get_code(name), module.__dict__)
        if name == RESPAWN:
            module.respawn_module = self.respawn  # the original needs the files on disk

    def path(self, name):
        return "%s/%s%s.py" % (ROOT, name.replace(".", "/"), "/__init__" if self.files[name][1] else "")

    def text(self, name):
        return zlib.decompress(self.sources[self.files[name][0]])

    def get_source(self, name):
        if name == "__main__":
            name = self.request["define"]["main"]
        return importlib.util.decode_source(self.text(name)) if name in self.files else None

    def get_code(self, name):
        key = (name, self.files[name][0])
        if key not in self.compiled:
            self.compiled[key] = compile(self.text(name), self.path(name), "exec", dont_inherit=True)
        return self.compiled[key]

    def warm(self, bundle):
        """Does once what every run of a bundle would repeat. A run meets any error again."""
        self.files = bundle["files"]
        gc.disable()  # nearly all that an import makes is there to stay
        standard = set(getattr(sys, "stdlib_module_names", ())) - NEVER_WARM
        for name in bundle["warm"]:
            if name in self.files or name.partition(".")[0] in standard:
                attempt(importlib.import_module, name)
        attempt(importlib.import_module, bundle["main"].rpartition(".")[0])
        for name in self.files:
            attempt(self.get_code, name)
        gc.enable()
        freeze()

    def clashes(self, bundle):
        """Reports whether a bundle has its own version of a file that is loaded."""
        return any(entry[0] != self.loaded.get(name, entry[0]) for name, entry in bundle["files"].items())

    def select(self, bundle):
        """Makes a bundle current, forgetting all of Ansible if need be."""
        self.files = bundle["files"]
        if bundle.get("clashes"):
            for name in list(sys.modules):
                if name.partition(".")[0] in ("ansible", "ansible_collections"):
                    del sys.modules[name]

    def respawn(self, interpreter_path):
        """Runs the current request again in another interpreter, and exits as that does."""
        import subprocess
        if self.request.get("respawned"):
            raise Exception("module has already been respawned")
        ids = sorted({entry[0] for entry in self.files.values()})
        again = dict(self.request, once=True, respawned=True, sources=[[i, len(self.sources[i])] for i in ids])
        child = subprocess.Popen([interpreter_path, "-c", BOOTSTRAP.format(len(PROGRAM))], stdin=subprocess.PIPE)
        child.communicate(PROGRAM + encode(again) + b"".join(self.sources[i] for i in ids))
        sys.exit(child.returncode)


class Notes:
    """The codecs and regular expressions of a bundle's first run, which the server then has ready for the others."""

    def __init__(self):
        import mmap
        self.shared = mmap.mmap(-1, 1 << 16)  # unlike a pipe, it takes no descriptor that a module might close
        self.known = set(re._cache)

    def write(self):
        """Runs in the fork, as it ends."""
        codecs = [name for name in sys.modules if name.startswith("encodings.")]
        patterns = [[key[1], int(key[2])] for key in set(re._cache) - self.known if key[0] is str]
        self.shared.write(encode([codecs, patterns]))

    def apply(self, importer, bundle):
        codecs, patterns = json.loads(self.shared.readline().decode())
        for name in codecs:
            importlib.import_module(name)
        # Only a pattern that the bundle spells out is kept. Another may hold a task's arguments.
        importer.files = bundle["files"]
        codes = [attempt(importer.get_code, name) for name in importer.files if name not in importer.loaded]
        literals = {text for code in codes if code for text in literals_of(code)}
        for pattern, flags in patterns:
            if pattern in literals:
                re.compile(pattern, flags)
        freeze()


def literals_of(code):
    for constant in code.co_consts:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, types.CodeType):
            yield from literals_of(constant)


def freeze():
    """Keeps a fork's collector off the shared pages."""
    getattr(gc, "freeze", gc.collect)()


def attempt(function, *args):
    try:
        return function(*args)
    except (Exception, SystemExit):  # module_utils exits if it is imported by too old a Python
        return None


def encode(message):
    return json.dumps(message).encode() + b"\n"


def run_module(importer, request, notes=None):
    """Runs a module as __main__ in this process, and ends the process."""
    main = types.ModuleType("__main__")
    status = 1
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        enter_environment(request["env"])
        exec(prepare(importer, request, main), main.__dict__)
        status = 0
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            status = (stop.code or 0) & 255
        else:
            sys.stderr.write("%s\n" % (stop.code,))
    except BaseException:
        report_crash(*sys.exc_info())
    finally:
        if notes:
            attempt(notes.write)
        leave(main, status)


def report_crash(kind, error, trace):
    message = "Task failed: Module failed: %s" % (str(error) or kind.__name__)
    if isinstance(error, ImportError) and str(error.name).startswith(("ansible.", "ansible_collections")):
        message += " (it is in no module_utils folder or collection on the controller: install it there)"
    if isinstance(error, SyntaxError):
        message += " (%s is Python %d.%d, which may be too old for it)" % ((sys.executable,) + sys.version_info[:2])
    text = "".join(traceback.format_exception(kind, error, trace.tb_next))
    for secret in sorted(attempt(no_log_values) or (), key=len, reverse=True):
        message, text = message.replace(secret, MASK), text.replace(secret, MASK)
    attempt(sys.stdout.flush)
    os.write(1, b"\n" + encode({"failed": True, "msg": message, "exception": text}))


def no_log_values():
    """Returns what the module marks no_log, as an exception may quote it. A crash passes by the module's own masking."""
    kind = sys.modules[BASIC].AnsibleModule
    values = {str(value) for module in gc.get_objects() if issubclass(type(module), kind) for value in module.no_log_values}
    return {form for value in values if value for form in (value, repr(value)[1:-1])}


def enter_environment(env):
    for name, text in env.items():
        os.environb[name.encode("utf-8", "surrogateescape")] = text.encode("utf-8", "surrogateescape")
    time.tzset()
    if "tempfile" in sys.modules:
        sys.modules["tempfile"].tempdir = None


def prepare(importer, request, main):
    """Hands the arguments to module_utils, fills in main and returns its code."""
    importer.request = request
    importer.select(request["define"])
    internal = request["internal"]
    if internal["_ansible_remote_tmp"] is None and os.path.isdir(os.path.expanduser("~/.ansible/tmp")):
        internal["_ansible_remote_tmp"] = "~/.ansible/tmp"
    basic = sys.modules.get(BASIC) or importlib.import_module(BASIC)
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": dict(request["args"], **internal)}).encode()
    basic._ANSIBLE_PROFILE = "legacy"
    name = request["define"]["main"]
    spec = importer.find_spec(name)
    if spec.parent not in sys.modules:
        importlib.import_module(spec.parent)
    main.__dict__.update(__spec__=spec, __loader__=importer, __package__=spec.parent, __file__=spec.origin,
                         _module_fqn=name, _modlib_path=ROOT)
    if request.get("respawned"):
        main._respawned = True
    sys.modules["__main__"], sys.argv = main, [spec.origin]
    return importer.get_code(name)


def leave(main, status):
    """Ends the process as Python would, less the slow teardown of what it inherited."""
    try:
        if "threading" in sys.modules:
            attempt(sys.modules["threading"]._shutdown)
        atexit._run_exitfuncs()
        for name in reversed(list(main.__dict__)):  # flushes the files that the module left open
            if not name.startswith("__"):
                main.__dict__[name] = None
        gc.collect()
        attempt(sys.stdout.flush)
        attempt(sys.stderr.flush)
    finally:
        os._exit(status)


def process_table():
    """Returns (pid, parent, group, session) for each live process."""
    if not os.path.exists("/proc/self/stat"):
        with os.popen("ps -A -o pid= -o ppid= -o pgid= -o pgid= -o state=") as listing:
            return [tuple(map(int, row.split()[:4])) for row in listing if row.split()[4][0] != "Z"]
    table = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open("/proc/%s/stat" % pid, "rb") as stat:
                fields = stat.read().rpartition(b")")[2].split()
        except OSError:
            continue
        if fields and fields[0] != b"Z":
            table.append((int(pid), int(fields[1]), int(fields[2]), int(fields[3])))
    return table


class Run:
    """A fork, as its parent sees it."""

    def __init__(self, request, pid, pipes):
        self.id, self.limit, self.pid = request["id"], request["limit"], pid
        self.output = [bytearray(), bytearray()]
        self.pipes = dict(zip(pipes, self.output))
        self.status = None
        self.deadline = None  # set once it is being stopped
        self.family = {pid}

    def read(self, pipe):
        """Takes what a pipe holds, and reports whether there may be more."""
        try:
            data = os.read(pipe, 1 << 16)
        except BlockingIOError:
            return False
        kept = self.pipes[pipe]
        kept += data[:max(self.limit - len(kept), 0)]
        if not data:
            os.close(pipe)
            del self.pipes[pipe]
        return bool(data)

    def signal(self, number):
        """Signals the fork's session and descendants, and reports whether any was alive."""
        table, live, size = process_table(), set(), -1
        while len(live) > size:
            size = len(live)
            live = {row[0] for row in table if self.family.intersection(row)}
            self.family |= live
        for pid in live:
            attempt(os.kill, pid, number)
        return bool(live)

    def stop(self):
        if self.deadline is None:
            self.deadline = time.monotonic() + GRACE
            self.signal(signal.SIGTERM)

    def over(self):
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        if self.deadline is not None:
            if time.monotonic() > self.deadline:
                self.signal(signal.SIGKILL)
            elif self.signal(0):
                return False
        return self.status is not None

    def reply(self):
        # A daemon that the module started may hold the pipes, and write, for good.
        for pipe in list(self.pipes):
            for _ in range(32):
                if not self.read(pipe):
                    break
        for pipe in self.pipes:
            os.close(pipe)
        stdout, stderr = self.output
        return encode({"id": self.id, "rc": self.status, "stdout": len(stdout), "stderr": len(stderr)}) + stdout + stderr


def keep_locale_loaded():
    """Every module selects the locale, which is slow unless the C library has it already."""
    before = locale.setlocale(locale.LC_ALL)
    attempt(locale.setlocale, locale.LC_ALL, "")
    locale.setlocale(locale.LC_ALL, before)


class Watch:
    """Tells when starting this process anew, through sudo or its like, would give it other groups, limits or variables."""

    def __init__(self, words):
        """Takes the words of shell.WatchVariable."""
        self.patterns = [os.path.expanduser(pattern) for pattern in words[1:]]
        self.known = self.state()
        began = words and attempt(lambda: os.stat(words[0]).st_ctime_ns)
        if began and any(began <= changed <= time.time() * 1e9 for _, _, changed in self.files()):
            self.known = None  # there is no telling whether the escalation saw that change

    def files(self):
        names = [name for pattern in self.patterns for name in (sorted(glob.glob(pattern)) if "*" in pattern else [pattern])]
        found = [(name, attempt(os.stat, name)) for name in names if os.access(name, os.F_OK)]
        return [(name, stat.st_ino, stat.st_ctime_ns) for name, stat in found if stat]

    def state(self):
        if not self.patterns:
            return []
        # Other accounts come and go, so only this one's part of their files counts.
        account = attempt(pwd.getpwuid, os.getuid())
        groups = account and attempt(os.getgrouplist, account.pw_name, account.pw_gid)
        return [account, set(groups or ())] + [entry for entry in self.files() if entry[0] not in ACCOUNTS]

    def outdated(self):
        return self.state() != self.known


class Server:
    def __init__(self):
        self.importer = Importer()
        self.bundles = {}
        self.notes = {}  # bundle: the id of its first run, and that run's Notes
        self.runs = {}
        self.input = bytearray()
        self.header = None  # of a request whose bytes are still to come
        self.open = True
        self.private = []  # descriptors that a fork must not keep
        self.watch = Watch(os.environ.pop("DROVER_WATCH", "").split())
        self.directory = attempt(os.getcwd)
        self.folders = self.installed = self.replies = self.woken = None
        sys.meta_path.insert(0, self.importer)

    def receive(self):
        data = os.read(0, 1 << 18)
        self.input += data
        self.open = self.open and bool(data)

    def next_request(self):
        """Returns the next request if all of it has come, and keeps its sources."""
        if self.header is None:
            end = self.input.find(b"\n") + 1
            if not end:
                return None
            self.header = json.loads(self.input[:end].decode("utf-8", "surrogateescape"))
            del self.input[:end]
        sources = self.header.get("sources", ())
        if len(self.input) < sum(size for _, size in sources):
            return None
        for source, size in sources:
            self.importer.sources[source] = bytes(self.input[:size])
            del self.input[:size]
        request, self.header = self.header, None
        return request

    def send(self, data):
        view = memoryview(data)
        try:
            while view:
                view = view[os.write(self.replies, view):]
        except OSError:
            self.open = False

    def handle(self, request):
        if request.get("stop"):
            if request["id"] in self.runs:
                self.runs[request["id"]].stop()
            return
        if self.installation() != self.installed:
            self.send(encode({"id": request["id"], "stale": True}))
            return
        if request["id"] > 1 and self.watch.outdated():  # the process was started for its first run
            self.send(encode({"id": request["id"], "stale": True, "outdated": True}))
            return
        notes = None
        if request["bundle"] not in self.bundles:
            self.bundles[request["bundle"]] = request["define"]
            self.importer.warm(request["define"])
            for bundle in self.bundles.values():
                bundle["clashes"] = self.importer.clashes(bundle)
            notes = attempt(Notes)
            if notes:
                self.notes[request["bundle"]] = request["id"], notes
        else:
            self.learn(request["bundle"])
        request["define"] = self.bundles[request["bundle"]]
        self.fork(request, notes)

    def learn(self, bundle):
        """Applies the notes of a bundle that is wanted again, once they are complete."""
        run, notes = self.notes.get(bundle, (None, None))
        if notes and run not in self.runs:
            del self.notes[bundle]
            attempt(notes.apply, self.importer, self.bundles[bundle])
            notes.shared.close()

    def fork(self, request, notes):
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        attempt(sys.stdout.flush)
        pid = os.fork()
        if pid == 0:
            self.detach(their_stdout, their_stderr, [stdout, stderr])
            run_module(self.importer, request, notes)
        for ours, theirs in (stdout, their_stdout), (stderr, their_stderr):
            os.close(theirs)
            os.set_blocking(ours, False)
        self.runs[request["id"]] = Run(request, pid, [stdout, stderr])

    def detach(self, stdout, stderr, unused):
        """Leaves a fork with nothing of the server's."""
        os.setsid()
        attempt(os.chdir, self.directory)  # it may have been replaced or mounted over
        signal.set_wakeup_fd(-1)
        for number in signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP:
            _signal.signal(number, _signal.SIG_DFL)  # the wrapper's enums would have a fork copy many pages
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
        for fd in [stdout, stderr] + unused + self.private + [p for run in self.runs.values() for p in run.pipes]:
            os.close(fd)

    def installation(self):
        """Returns what changes when Python is upgraded or a package comes or goes."""
        return [os.access(path, os.F_OK) and attempt(lambda: os.stat(path).st_mtime_ns) for path in self.folders]

    def hang_up(self, *_):
        self.open = False

    def serve(self):
        request = self.next_request()
        while request is None and self.open:
            self.receive()
            request = self.next_request()
        if request and request.get("once"):
            run_module(self.importer, request)
        self.set_up()
        while self.open or self.runs:
            while request and self.open:
                self.handle(request)
                request = self.next_request()
            self.wait()
            request = self.next_request()

    def set_up(self):
        self.replies = os.dup(1)
        os.dup2(2, 1)  # whatever an import prints must not pass for a reply
        self.woken, wake = os.pipe()
        os.set_blocking(wake, False)
        self.private = [self.replies, self.woken, wake]
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, self.hang_up)
        signal.signal(signal.SIGHUP, self.hang_up)
        sites = attempt(lambda: site.getsitepackages() + [site.getusersitepackages()]) or []
        self.folders = set([sys.executable] + LOCALES + sys.path + sites)
        self.installed = self.installation()
        keep_locale_loaded()
        self.send(GREETING + encode({"python": sys.executable}))

    def wait(self):
        """Waits for something to happen, and deals with it."""
        owners = {pipe: run for run in self.runs.values() for pipe in run.pipes}
        hurried = not self.open or any(run.deadline for run in self.runs.values())
        for fd in readable(list(owners) + [self.woken] + [0] * self.open, 0.02 if hurried else None):
            if fd == 0:
                self.receive()
            elif fd == self.woken:
                os.read(fd, 4096)
            else:
                owners[fd].read(fd)
        for run in list(self.runs.values()):
            if not self.open:
                run.stop()
            if run.over():
                self.send(self.runs.pop(run.id).reply())


def readable(fds, timeout):
    if not hasattr(select, "poll"):
        return select.select(fds, [], [], timeout)[0]
    poller = select.poll()  # unlike select, it takes descriptors above 1023
    for fd in fds:
        poller.register(fd, select.POLLIN)
    return [fd for fd, _ in poller.poll(timeout and timeout * 1000)]


SELF = sys.modules["__main__"]  # outlives its replacement by a module
Server().serve()
os._exit(0)
