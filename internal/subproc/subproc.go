// Package subproc runs an author's programs on the controller: inventory
// scripts, password scripts and the commands of lookups.
package subproc

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/drover/drover/internal/files"
	"github.com/drover/drover/internal/shell"
)

// pipeGrace is how long output is awaited from children that outlive the program.
const pipeGrace = 2 * time.Second

// IsExecutable reports whether name is a file on disk with an execute bit.
func IsExecutable(tree files.Tree, name string) bool {
	info, err := tree.Stat(name)
	return err == nil && tree.OnDisk(name) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Output runs argv in dir (or the working directory) and returns what it
// printed. The error for a failure includes the program's standard error.
// The program stays in the controller's process group, so that it can prompt on
// the terminal. Cancelling ctx kills it and its descendants.
func Output(ctx context.Context, dir string, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.WaitDelay = pipeGrace
	cmd.Cancel = func() error { return shell.KillTree(cmd.Process) }
	out, err := cmd.Output()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	return nil, err
}
