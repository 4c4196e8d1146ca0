package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/internal/format/kv"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Command runs a program, with no shell. Its result is a [CommandResult].
// In check mode it is skipped, unless Creates or Removes predicts the outcome.
type Command struct {
	// Argv is the program and its arguments, which are passed as they are. Give it or Cmd.
	Argv []string `record:"always"`
	// Cmd is a command line, split into words as a shell would split it.
	Cmd string `arg:"cmd,freeform"`
	// Chdir is the directory to run in. The default is the login's or, if the
	// task's user cannot read that, an empty one that is removed afterwards.
	Chdir string
	// Creates and Removes are glob patterns. The command runs only if nothing
	// matches Creates and something matches Removes.
	Creates, Removes string
	Stdin            string
	// StdinAddNewline ends Stdin with a newline. Nil means true.
	StdinAddNewline *bool
	// StripEmptyEnds drops the line ends that close the output. Nil means true.
	StripEmptyEnds *bool
	// ExpandArgumentVars replaces, in each argument, a leading ~ and every $NAME
	// that is set on the target. Nil means true for Cmd and, as in Ansible, for an
	// argv from a playbook or a task's Args; it means false for the field Argv.
	ExpandArgumentVars *bool
	// Executable draws a warning, as in Ansible: only [Shell] has a use for it.
	Executable string

	record
}

// CommandResult is what [Command], [Shell], [Raw] and [Script] register.
type CommandResult struct {
	result.Verdict
	RC          int      `json:"rc" arg:"rc,required"`
	Stdout      string   `json:"stdout" arg:"stdout,required"`
	Stderr      string   `json:"stderr"`
	StdoutLines []string `json:"stdout_lines"`
	StderrLines []string `json:"stderr_lines"`
	// StdoutTruncated and StderrTruncated report output beyond the run's limit.
	StdoutTruncated bool `json:"stdout_truncated,omitempty"`
	StderrTruncated bool `json:"stderr_truncated,omitempty"`
	// Cmd is a Command's list of words, or a Shell's text.
	Cmd any `json:"cmd"`
	// Start and End are by the controller's clock.
	Start string `json:"start"`
	End   string `json:"end"`
	Delta string `json:"delta"`
}

// Info implements [action.ActionPlugin].
func (Command) Info() action.Info { return action.Info{Name: "command", Check: true} }

// Returns implements [action.Typed].
func (Command) Returns() CommandResult { return CommandResult{} }

// Run implements [action.ActionPlugin].
func (c Command) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	p, err := c.process()
	if err != nil {
		return result.Outcome{Data: map[string]any{"rc": 256}}, err
	}
	out, err := p.Run(ctx, req)
	if c.Executable != "" {
		out.Warnings = append(out.Warnings, fmt.Sprintf("command uses no shell, so executable %q is not used", c.Executable))
	}
	return out, err
}

// Detach implements [action.Detacher].
func (c Command) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	return p.Detach(ctx, req)
}

func (c Command) process() (*process.Process, error) {
	argv := c.Argv
	switch given := strings.TrimSpace(c.Cmd) != ""; {
	case given && len(argv) > 0:
		return nil, errors.New("only command or argv can be given, not both")
	case given:
		var err error
		if argv, err = kv.Split(c.Cmd); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	if len(argv) == 0 {
		return nil, errNoCommand
	}
	expandByDefault := len(c.Argv) == 0 || decode.Recorded(c.record, "argv")
	return &process.Process{
		Argv: argv, Shown: argv, Line: c.Cmd, Expand: *cmp.Or(c.ExpandArgumentVars, &expandByDefault),
		Guard: process.Guard{Chdir: c.Chdir, Creates: c.Creates, Removes: c.Removes},
		Stdin: commandInput(c.Stdin, c.StdinAddNewline), KeepNewlines: !option.OrTrue(c.StripEmptyEnds),
	}, nil
}

var errNoCommand = errors.New("no command given")

func commandInput(stdin string, addNewline *bool) string {
	if stdin != "" && option.OrTrue(addNewline) {
		return stdin + "\n"
	}
	return stdin
}
