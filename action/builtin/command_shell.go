package builtin

import (
	"context"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// Shell runs text in a shell. Its other options and its result are as for [Command].
type Shell struct {
	Cmd string `arg:"cmd,freeform"`
	// Executable is the shell. The default is ansible_shell_executable, or else /bin/sh.
	Executable       string
	Chdir            string
	Creates, Removes string
	Stdin            string
	StdinAddNewline  *bool
	StripEmptyEnds   *bool
}

// Info implements [action.ActionPlugin].
func (Shell) Info() action.Info { return action.Info{Name: "shell", Check: true} }

// Returns implements [action.Typed].
func (Shell) Returns() CommandResult { return CommandResult{} }

// Run implements [action.ActionPlugin].
func (s Shell) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if strings.TrimSpace(s.Cmd) == "" {
		return result.Outcome{Data: map[string]any{"rc": 256}}, errNoCommand
	}
	p, err := s.process(req)
	if err != nil {
		return result.Outcome{}, err
	}
	return p.Run(ctx, req)
}

// Detach implements [action.Detacher].
func (s Shell) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	if strings.TrimSpace(s.Cmd) == "" {
		return nil, errNoCommand
	}
	p, err := s.process(req)
	if err != nil {
		return nil, err
	}
	return p.Detach(ctx, req)
}

func (s Shell) process(req *action.Request) (*process.Process, error) {
	shell, err := chosenShell(req, s.Executable)
	return &process.Process{
		Argv: process.ShellArgv(shell, s.Cmd), Shown: s.Cmd, Line: s.Cmd, Interpreter: shell,
		Guard: process.Guard{Chdir: s.Chdir, Creates: s.Creates, Removes: s.Removes},
		Stdin: commandInput(s.Stdin, s.StdinAddNewline), KeepNewlines: !option.OrTrue(s.StripEmptyEnds),
	}, err
}

// chosenShell returns the task's shell, or else the target's. Empty means the default.
func chosenShell(req *action.Request, executable string) (string, error) {
	if executable != "" {
		return executable, nil
	}
	return scope.Of(req.Vars).Setting(req.Target, "ansible_shell_executable")
}

// Raw runs text in a shell and reports the output as it came, in a
// [CommandResult] with no Cmd or times. It is skipped in check mode.
type Raw struct {
	Cmd string `arg:"cmd,freeform,required"`
	// Executable is the shell, with any options. The default is ansible_shell_executable, or else /bin/sh.
	Executable string
}

// Info implements [action.ActionPlugin].
func (Raw) Info() action.Info { return action.Info{Name: "raw", Check: true} }

// Returns implements [action.Typed].
func (Raw) Returns() CommandResult { return CommandResult{} }

// Run implements [action.ActionPlugin].
func (r Raw) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	shell, err := chosenShell(req, r.Executable)
	if err != nil {
		return result.Outcome{}, err
	}
	if req.Check {
		out := typed.NotInCheckMode(r.Info().Name)
		out.Prediction = &result.Prediction{Unknown: true, Commands: []result.Command{{Line: r.Cmd, Interpreter: shell}}}
		return out, nil
	}
	if !quote.IsPlain(shell) {
		return process.Raw(ctx, req, process.ShellArgv("", quote.Program(shell, "-c", r.Cmd)))
	}
	return process.Raw(ctx, req, process.ShellArgv(shell, r.Cmd))
}
