// Package system is what the packages below it share, which manage a target's accounts,
// packages and services. They look with a probe, decide in Go, and add commands to a [Plan].
package system

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/result"
)

// A Plan is the commands that bring an account or a service to its wanted
// state. They run in one round trip, and stop at the first that fails.
type Plan struct {
	// Script is the commands that are yet to run, and Input has their secrets.
	Script, Input string
	// Before and After are the sides of the diff.
	Before, After string
	// Changed reports that a command has been added. Applying the plan leaves it set.
	Changed  bool
	Warnings []string
}

// Run adds a program, which gets the task's environment.
func (p *Plan) Run(argv ...string) { p.RunText("plain "+quote.Words(argv...), "") }

// Call adds a call of one of the script's functions or basic tools.
func (p *Plan) Call(argv ...string) { p.RunText(quote.Words(argv...), "") }

// RunText adds shell text. If it fails, the message starts with label.
func (p *Plan) RunText(text, label string) {
	p.Script += text + " || stop " + quote.Word(label) + "\n"
	p.Changed = true
}

// Feed adds shell text that reads secret lines from its input. They hold no line end.
func (p *Plan) Feed(text string, lines ...string) {
	variables := ""
	for i, line := range lines {
		p.Input += line + "\n"
		p.Script += fmt.Sprintf("IFS= read -r _s%d || exit\n", i)
		variables += fmt.Sprintf("$_s%d\n", i)
	}
	// Where printf is no builtin, its arguments would show. A here-document's text never does.
	p.Script += "{ " + text + "; } <<END || stop\n" + variables + "END\n"
	p.Changed = true
}

// Note describes a change for diff mode.
func (p *Plan) Note(what string, before, after any) {
	p.Before += fmt.Sprintf("%s: %v\n", what, before)
	p.After += fmt.Sprintf("%s: %v\n", what, after)
}

// Warn adds a warning to the outcome.
func (p *Plan) Warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// Apply runs the plan between two other scripts, and empties it.
func (p *Plan) Apply(ctx context.Context, req *action.Request, prelude, observe string) (probe.Answers, error) {
	script := p.Script
	input := p.Input
	p.Script = ""
	p.Input = ""
	said, err := probe.RunWithInput(ctx, req.Conn, input, prelude+"say stdout\n"+script+observe)
	if err == nil && said.Has("stopped") {
		rc, _ := strconv.Atoi(said.Text("status"))
		err = &Failure{rc, said["stopped"] + cmp.Or(said["stderr"], said["stdout"], "exit status "+said.Text("status"))}
	}
	return said, err
}

// Outcome reports the plan as made for the named thing.
func (p *Plan) Outcome(name string, data any) result.Outcome {
	out := result.Outcome{Changed: p.Changed, Data: data, Warnings: p.Warnings}
	if p.Changed && p.After != "" {
		out.Diffs = []result.Diff{{BeforeName: name, AfterName: name, Before: p.Before, After: p.After}}
	}
	return out
}

// A Failure is a command of a plan that failed.
type Failure struct {
	RC      int
	message string
}

func (f *Failure) Error() string { return f.message }
