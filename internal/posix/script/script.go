// Package script keeps the library's own shell scripts apart from a task's environment.
//
// A task may set IFS, PATH or any variable that a script uses, so its variables
// are not set while a script runs. They travel beside it under other names, and
// the script puts them in force with [TaskEnv] just before it becomes one of the
// task's programs.
package script

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// setter marks a command as a script of the library's. Its value is the shell
	// text that sets the task's variables.
	setter = "DROVER_TASK_ENV"
	// held starts the name under which a task's variable travels.
	held = "DROVER_ENV_"
)

// Tools is shell text that finds the basic tools, and has them work on bytes and
// speak English. They also start faster with no locale to load.
const Tools = `_login_path=$PATH _login_locale=${LC_ALL+=$LC_ALL}; PATH=$PATH:/usr/bin:/bin; export LC_ALL=C` + "\n"

// LoginEnv is shell text that undoes [Tools], if that has run.
const LoginEnv = `[ ! "${_login_path+set}" ] || { PATH=$_login_path; LC_ALL=${_login_locale#=}; [ "$_login_locale" ] || unset LC_ALL; }` + "\n"

// TaskEnv is [LoginEnv], and then sets the task's variables. They may have any
// name, so what follows should use nothing but its arguments.
const TaskEnv = LoginEnv + `eval "unset ` + setter + `; ${` + setter + `-}"` + "\n"

// AsTask defines the shell function "_as_task COMMAND...", which replaces the shell
// by one of the user's programs, in the task's environment.
const AsTask = "_as_task() {\n" + TaskEnv + `exec "$@"` + "\n}\n"

// Theirs defines shell functions for the programs that do an action's work, such as
// apt-get or curl, which get the task's environment but are found whatever its PATH.
// "theirs [NAME=VALUE]... COMMAND..." runs one, "exec_theirs" replaces the shell by
// it, and "has PROGRAM" tests for it.
const Theirs = `exec_theirs() {
` + TaskEnv + `PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin:/usr/local/bin:/usr/bin:/bin
while case $1 in [A-Z]*=*) ;; *) false ;; esac; do export "$1"; shift; done
exec "$@"
}
theirs() ( exec_theirs "$@" )
has() { command -v "$1" || { [ "${` + held + `PATH-}" ] && (PATH=$` + held + `PATH; command -v "$1"); }; } >/dev/null 2>&1
`

// Whole defines the shell function "_whole COMMAND...", which sets $_answer to
// what a tool prints. It fails unless the tool succeeds and ends its last line,
// since a number or a name that was cut short would pass for another.
const Whole = `_whole() {
_answer=$("$@" && echo .) || return
case $_answer in *"
.") _answer=${_answer%??} ;; *) echo "the answer of $1 is incomplete" >&2; return 1 ;; esac
}
`

// Argv returns the command that runs text, with args as $1 and on. Its
// environment must come from [Env].
func Argv(text string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", text, "drover"}, args...)
}

// Env returns the environment of a script, to which it may add variables of its own.
func Env() map[string]string { return map[string]string{setter: ""} }

// Is reports whether env is that of a script.
func Is(env map[string]string) bool {
	_, ok := env[setter]
	return ok
}

// Value returns shell text, for use within double quotes, that stands for the
// task's variable name or else the login's. If neither is set, it stands for orElse.
func Value(name, orElse string) string {
	return "${" + held + name + "-${" + name + "-" + orElse + "}}"
}

// Held returns the name of the shell variable that holds the task's variable name.
func Held(name string) string { return held + name }

// Adopt returns shell text that gives a script those of the task's variables that
// it is meant to heed, such as TZ.
func Adopt(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(`[ ! "${` + held + name + `+set}" ] || export ` + name + `="$` + held + name + `"` + "\n")
	}
	return text.String()
}

// WithTask returns the environment own, of any command, with the task's
// variables added in the way that suits it. own wins, and is not changed.
func WithTask(own, task map[string]string) map[string]string {
	env := make(map[string]string, len(own)+len(task))
	if !Is(own) {
		maps.Copy(env, task)
		maps.Copy(env, own)
		return env
	}
	for name, text := range task {
		if name == setter {
			continue
		}
		// A bad name stays as it is, so that the connection refuses it in the user's spelling.
		if validName.MatchString(name) {
			name = held + name
		}
		env[name] = text
	}
	maps.Copy(env, own)
	env[setter] = setterText(env)
	return env
}

var validName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// setterText exports each held variable under its own name. One export does all,
// so that every value is read before any is set. A shell may refuse one, as bash does
// UID. The status is then that of a program that could not run, and passes for no answer of its own.
func setterText(env map[string]string) string {
	var exports, unsets strings.Builder
	for _, key := range slices.Sorted(maps.Keys(env)) {
		name, isHeld := strings.CutPrefix(key, held)
		if !isHeld {
			continue
		}
		exports.WriteString(" " + name + `="$` + key + `"`)
		if _, wanted := env[held+key]; !wanted {
			unsets.WriteString(" " + key)
		}
	}
	if exports.Len() == 0 {
		return ""
	}
	return "command export" + exports.String() + " || exit 126; unset" + unsets.String()
}
