package invoke

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value/decode"
)

// interpreter says how to start Python for a task.
type interpreter struct {
	// setting is the text of ansible_python_interpreter.
	setting string
	// command runs what that names. If it is empty, the first of candidates that works runs.
	command, candidates []string
	// env has the task's variables that take effect only as Python starts.
	env  map[string]string
	core string
}

func interpreterFor(req *action.Request, core *catalog.Core) (interpreter, error) {
	py := interpreter{candidates: candidates(core), env: map[string]string{}}
	if core != nil {
		py.core = core.Dir
	}
	var err error
	if py.setting, err = configuredInterpreter(req, "python"); err != nil {
		return py, err
	}
	py.command = commandOf(py.setting)
	if len(py.command) == 0 {
		if py.candidates, err = configuredCandidates(req, py.candidates); err != nil {
			return py, err
		}
	}
	searched := len(py.command) > 1 || len(py.command) == 1 && !strings.HasPrefix(py.command[0], "/")
	for name, text := range req.Env {
		if readAtStart(name) || name == "PATH" && searched {
			py.env[name] = text
		}
	}
	return py, nil
}

func readAtStart(name string) bool {
	return slices.ContainsFunc([]string{"PYTHON", "LD_", "DYLD_", "OPENSSL_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.Contains([]string{"HOME", "LANG", "LC_ALL", "LC_CTYPE"}, name)
}

// configuredInterpreter returns ansible_<language>_interpreter, or "" to mean the default.
func configuredInterpreter(req *action.Request, language string) (string, error) {
	name := "ansible_" + language + "_interpreter"
	text, err := scope.Of(req.Vars).Setting(req.Target, name)
	if err != nil || slices.Contains([]string{"auto", "auto_silent", "auto_legacy", "auto_legacy_silent"}, text) {
		return "", err
	}
	return text, nil
}

// configuredCandidates returns the Pythons that ansible_interpreter_python_fallback lists, or else usual.
func configuredCandidates(req *action.Request, usual []string) ([]string, error) {
	const name = "ansible_interpreter_python_fallback"
	theirs, err := scope.Of(req.Vars).On(req.Target)
	if err != nil {
		return nil, err
	}
	v, _, err := theirs.Get(name)
	if err != nil || v == nil {
		return usual, err
	}
	listed, err := decode.As[[]string](v)
	if err != nil {
		return nil, fmt.Errorf("variable %s: %w", name, err)
	}
	for i := range listed {
		listed[i] = strings.TrimSpace(listed[i])
	}
	return listed, nil
}

// commandOf returns the command that runs an interpreter's setting, which may be
// one name with spaces in it, or a program and its options.
func commandOf(text string) []string {
	words, err := kv.Split(text)
	switch {
	case err != nil:
		return []string{text} // A lone quote can only be part of a name.
	case len(words) > 1:
		return slices.Concat([]string{"/bin/sh", "-c", wholeOrWords, "drover", text, strconv.Itoa(len(words))}, words)
	}
	return words
}

// wholeOrWords runs the setting $1 if all of it names a program, and otherwise its
// $2 words, which come next. The program's arguments follow those.
const wholeOrWords = `_whole=$1 _words=$2; shift 2
case $_whole in "~/"*) _whole=$HOME${_whole#?} ;; esac
if command -v "$_whole" >/dev/null 2>&1; then shift "$_words"; exec "$_whole" "$@"; fi
_first=$1; shift
case $_first in "~/"*) _first=$HOME${_first#?} ;; esac
exec "$_first" "$@"`

// candidates lists the Pythons to look for: the newest that core's modules can run in come first.
func candidates(core *catalog.Core) []string {
	const firstWithoutDistroTable = 17
	system := []string{"/usr/bin/python3", "/usr/libexec/platform-python"}
	release := 20
	if core != nil {
		release = core.Minor()
	}
	oldest, newest := pythonRange(release)
	var versioned []string
	for minor := newest; minor >= oldest; minor-- {
		versioned = append(versioned, fmt.Sprintf("python3.%d", minor))
	}
	if release < firstWithoutDistroTable {
		return slices.Concat(system, versioned, []string{"python3", "python"})
	}
	return slices.Concat(versioned, system[:1], []string{"python3"}, system[1:])
}

// pythonRange returns the minor versions of Python 3 that ansible-core 2.release supports on a target.
func pythonRange(release int) (oldest, newest int) {
	newest = release/2 + 4 // Each even release adds one: 3.11 in 2.14, 3.14 in 2.20.
	if release <= 16 {
		return newest - 6, newest
	}
	return newest - 5, newest
}

// key is equal for interpreters that one process can stand for.
func (py interpreter) key() string {
	return fmt.Sprintf("%q %q %q %q", py.command, py.candidates, py.env, py.core)
}

// keptEnv returns the environment of a Python that stays between tasks.
func (py interpreter) keptEnv() map[string]string {
	env := map[string]string{shell.WatchVariable: ""}
	maps.Copy(env, py.env)
	return env
}

// launcher returns a command that runs Python with the arguments that are added to it.
func (py interpreter) launcher() []string {
	if len(py.command) > 0 {
		// The shell expands a leading ~, and reports a missing program with 127 on any connection.
		return slices.Concat([]string{"/bin/sh", "-c", `_python=$1; shift; case $_python in "~/"*) _python=$HOME${_python#?} ;; esac; exec "$_python" "$@"`, "drover"}, py.command)
	}
	// Each is tried, since a version manager leaves programs on PATH that only print an error.
	search := "for _python in " + quote.Words(py.candidates...) + `; do "$_python" -ESc '' </dev/null >/dev/null 2>&1 && exec "$_python" "$@"; done; ` +
		`echo "no Python was found on the target: install python3 there, or set ansible_python_interpreter" >&2; exit 127`
	return []string{"/bin/sh", "-c", search, "drover"}
}

// argv returns the command that reads server.py from its input, and not a byte more.
func (py interpreter) argv() []string {
	return append(py.launcher(), "-c", fmt.Sprintf("import os, sys\nPROGRAM = b''\n"+
		"while len(PROGRAM) < %d: PROGRAM += os.read(0, %[1]d - len(PROGRAM)) or sys.exit(1)\nexec(PROGRAM)", len(server)))
}

// explain returns the error for a Python that exited when it should not have.
func (py interpreter) explain(code int, stderr []byte, started bool) error {
	said := strings.ToValidUTF8(string(bytes.TrimSpace(stderr)), "?")
	switch missing := code == 126 || code == 127; {
	case started:
		return fmt.Errorf("the Python on the target ended while a module ran (exit status %d): %s", code, said)
	case missing && len(py.command) > 0:
		return &NotRunError{fmt.Errorf("the interpreter %s was not found on the target: install Python there, or correct ansible_python_interpreter (%s)", py.setting, said)}
	case missing:
		return &NotRunError{fmt.Errorf("%s (tried %s)", said, strings.Join(py.candidates, ", "))}
	}
	return &NotRunError{fmt.Errorf("Python did not start on the target (exit status %d): %s", code, said)}
}
