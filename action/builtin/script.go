package builtin

import (
	"context"
	"io/fs"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/process"
	"github.com/drover/drover/result"
)

// Script runs one of the controller's files on the target, from a private
// temporary directory. Its result is a [CommandResult] with no Cmd or times.
// In check mode it is skipped, unless Creates or Removes predicts the outcome.
type Script struct {
	// Cmd is the file's name, quoted if need be. Whatever follows is shell text.
	Cmd string `arg:"cmd,freeform,required"`
	// Args are further arguments, passed as they are.
	Args []string `arg:"-"`
	// FS, if not nil, holds the file.
	FS fs.FS `arg:"-"`
	// Executable is shell text for the interpreter, with any options, in place of the file's own.
	Executable string
	Chdir      string
	// The task is skipped if Creates exists or Removes does not. Unlike a
	// [Command]'s, they are plain names: no pattern, ~ or variable is expanded.
	Creates, Removes string
	// Decrypt opens a file that is a vault. Nil means true.
	Decrypt *bool
}

// Info implements [action.ActionPlugin].
func (Script) Info() action.Info { return action.Info{Name: "script", Check: true} }

// Returns implements [action.Typed].
func (Script) Returns() CommandResult { return CommandResult{} }

// Run implements [action.ActionPlugin].
func (s Script) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return process.Script(s).Run(ctx, req)
}
