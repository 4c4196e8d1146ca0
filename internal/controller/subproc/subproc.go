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

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/posix/shell"
)

const (
	// stderrGrace is how long children that outlive the program may hold its standard error, which only messages use.
	stderrGrace = 2 * time.Second
	maxStderr   = 32 << 10 // bytes that are kept
)

// IsExecutable reports whether name is a file on disk with an execute bit.
func IsExecutable(tree files.Tree, name string) bool {
	info, err := tree.Stat(name)
	return err == nil && tree.OnDisk(name) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Program is a program to run.
type Program struct {
	Argv []string
	Dir  string // empty means the working directory
	// MaxOutput is the most bytes that it may print to either stream. Growing is as for [files.ReadAll].
	MaxOutput int
	Growing   func(total int) error
}

// Output runs the program and returns all that it and its children printed. The
// error for a failure includes the start of its standard error. It stays in the
// controller's process group, so that it can prompt on the terminal. Cancelling
// ctx, or printing too much, kills it and its descendants.
func (p Program) Output(ctx context.Context) ([]byte, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, p.Argv[0], p.Argv[1:]...)
	cmd.Dir = p.Dir
	cmd.WaitDelay = stderrGrace
	cmd.Cancel = func() error { return shell.KillTree(cmd.Process) }
	stderr := &errorStream{room: p.MaxOutput, stop: stop}
	cmd.Stderr = stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(cmd); err != nil {
		return nil, err
	}
	// A child that has left the tree cannot be killed, and would keep the read waiting.
	defer context.AfterFunc(running, func() { stdout.Close() })()
	out, readErr := files.ReadAll(stdout, p.MaxOutput, p.Growing)
	if readErr != nil {
		stop()
	}
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(readErr, files.ErrTooLarge), stderr.room < 0:
		return nil, fmt.Errorf("its output is %w of %d MiB", files.ErrTooLarge, p.MaxOutput>>20)
	case readErr != nil:
		return nil, readErr
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case len(stderr.start) > 0:
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(stderr.start)))
	}
	return nil, err
}

// errorStream keeps the start of a program's standard error, and stops a program that floods it.
type errorStream struct {
	start []byte
	room  int // for more, before the program is stopped
	stop  func()
}

func (s *errorStream) Write(p []byte) (int, error) {
	s.start = append(s.start, p[:min(len(p), maxStderr-len(s.start))]...)
	s.room -= len(p)
	if s.room < 0 {
		s.stop()
		return 0, files.ErrTooLarge
	}
	return len(p), nil
}
