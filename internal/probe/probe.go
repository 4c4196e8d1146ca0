// Package probe asks a target many questions in one round trip: it runs a shell
// script whose output falls into named sections.
package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
)

// Plain is shell text that finds administrators' programs and keeps their output in English.
const Plain = "export LC_ALL=C LANGUAGE=C PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin\n"

const prelude = `say() { printf %s "$_n$1$_n"; }
has() { command -v "$1" >/dev/null 2>&1; }
stop() { _c=$?; say status; echo $_c; say stopped; printf %s "${1-}"; say end; exit; }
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

// Lines returns a section's lines, less the empty ones.
func (a Answers) Lines(section string) []string {
	return strings.FieldsFunc(a[section], func(r rune) bool { return r == '\n' })
}

// Run runs script with args as $1 and on. In it, "say NAME" begins a section, or
// adds to it, and "has PROGRAM" tests for a program. "COMMAND || stop NAME" ends
// the script, with the exit status in the section "status" and NAME in "stopped".
// Standard error is the section "stderr". A script that exits in any other way
// before its end gives an error.
func Run(ctx context.Context, c connection.Connection, script string, args ...string) (Answers, error) {
	return RunWithInput(ctx, c, "", script, args...)
}

// RunWithInput is [Run] with text on standard input, which is where secrets belong.
func RunWithInput(ctx context.Context, c connection.Connection, input, script string, args ...string) (Answers, error) {
	nonce := rand.Text()
	// The quotes keep the nonce out of a list of processes that the script may print.
	text := "_n=" + nonce[:8] + "''" + nonce[8:] + "\n" + prelude + script + "\nsay end"
	cmd := connection.Cmd{Argv: append([]string{"/bin/sh", "-c", text, "drover"}, args...)}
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
