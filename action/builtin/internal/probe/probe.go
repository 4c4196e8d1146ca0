// Package probe asks a target many questions in one round trip: it runs a shell
// script whose output falls into named sections.
package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
)

const prelude = script.Tools + script.Whole + script.Theirs + `PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
say() { printf %s "$_n$1$_n"; }
stop() { _status=$?; say status; echo $_status; say stopped; printf %s "${1-}"; say end; exit; }
plain() { theirs LC_ALL=C LANGUAGE=C "$@"; }
give_up() { printf '%s\n' "$1" >&2; exit 1; }
ask() {
_found=$("$@"; echo ".$?")
_status=${_found##*.}
_found=${_found%.*}
case $1 in plain | theirs) shift ;; esac
case $_found in '' | *"
") ;; *) give_up "the answer of $1 is incomplete" ;; esac
[ "$_status" -lt 126 ] || give_up "$1 could not run, or was killed (status $_status)"
return $_status
}
need() {
ask "$@" && [ "$_found" ] && { printf %s "$_found"; return; }
case $1 in plain | theirs) shift ;; esac
give_up "$1 gave no answer (status $_status)"
}
is_linux() { _whole uname -s || exit; [ "$_answer" = Linux ]; }
`

// Answers holds what a script printed, by section.
type Answers map[string]string

// Has reports whether the script began the section, even if it is empty.
func (a Answers) Has(section string) bool {
	_, ok := a[section]
	return ok
}

// Text returns a section without the white space around it.
func (a Answers) Text(section string) string { return strings.TrimSpace(a[section]) }

// Status returns the exit status with which the script stopped, or 0 if it did not.
func (a Answers) Status() int {
	status, _ := strconv.Atoi(a.Text("status")) // stop prints a number.
	return status
}

// Lines returns a section's lines, less the empty ones.
func (a Answers) Lines(section string) []string {
	return strings.FieldsFunc(a[section], func(r rune) bool { return r == '\n' })
}

// Run runs text with args as $1 and on. Standard error is the section "stderr". A
// script that exits before its end, other than by stop, gives an error. It has these
// functions, and those of [script.Theirs] and [script.Whole]:
//
//	say NAME              begins a section, or adds to it
//	COMMAND || stop NAME  ends the script, with the exit status in "status" and NAME in "stopped"
//	give_up MESSAGE       ends it with an error
//	plain COMMAND...      is theirs, in English
//	ask COMMAND...        sets $_found to a command's output and returns its status, but
//	                      gives up if it could not run or stopped in the middle of a line
//	need COMMAND...       prints a command's output, and gives up unless it succeeded and had some
//	is_linux              tests the kernel
func Run(ctx context.Context, c connection.Connection, text string, args ...string) (Answers, error) {
	return RunWithInput(ctx, c, "", text, args...)
}

// RunWithInput is [Run] with text on standard input, which is where secrets belong.
func RunWithInput(ctx context.Context, c connection.Connection, input, text string, args ...string) (Answers, error) {
	nonce := rand.Text()
	// The quotes keep the nonce out of a list of processes that the script may print.
	text = "_n=" + nonce[:8] + "''" + nonce[8:] + "\n" + prelude + text + "\nsay end"
	cmd := connection.Cmd{Argv: script.Argv(text, args...), Env: script.Env()}
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := remote.Run(ctx, c, cmd)
	if err != nil {
		return nil, err
	}
	answers := Answers{"stderr": string(out.Stderr)}
	parts := strings.Split(string(out.Stdout), nonce)
	for i := 1; i+1 < len(parts); i += 2 {
		answers[parts[i]] += parts[i+1]
	}
	if !answers.Has("end") {
		return nil, fmt.Errorf("cannot examine the target: %w", cmp.Or(out.Err(), errCutShort))
	}
	return answers, nil
}

var errCutShort = errors.New("its answer is incomplete")

// Cmd is the command that runs one of the library's own scripts.
func Cmd(text string, args ...string) connection.Cmd {
	return connection.Cmd{Argv: script.Argv(text, args...), Env: script.Env()}
}
