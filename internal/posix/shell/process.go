package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/drover/drover/internal/safety/contain"
)

// A Process is a program running on this machine.
type Process struct {
	Stream
	// Exited is closed once the program has ended and been waited for.
	Exited <-chan struct{}
}

// StartProcess starts cmd on this machine in a session of its own, where a
// terminal's signals and prompts do not reach it, and returns its streams.
// Once hung up on, the process has a few seconds to end before it is killed.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	var ours, theirs [3]*os.File
	defer func() { closeFiles(theirs) }()
	for i := range ours {
		r, w, err := os.Pipe()
		if err != nil {
			closeFiles(ours)
			return nil, err
		}
		if ours[i], theirs[i] = r, w; i == 0 {
			ours[i], theirs[i] = w, r
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	cmd.SysProcAttr = newSessionAttr()
	if err := Start(cmd); err != nil {
		closeFiles(ours)
		return nil, err
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	hangUp := func() {
		closeFiles(ours)
		select {
		case <-exited:
		case <-time.After(killWait):
			if cmd.Process.Kill() == nil { // It may be another user's by now.
				<-exited
			}
		}
	}
	return &Process{Stream{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], Close: hangUp}, exited}, nil
}

// Start starts cmd, whose files must be open. Every failure for want of a
// descriptor is one that [OutOfDescriptors] knows.
func Start(cmd *exec.Cmd) error {
	err := cmd.Start()
	// The child needs the number after the highest of its files. Past the limit, the kernel calls that number bad.
	if errors.Is(err, syscall.EBADF) {
		return &os.PathError{Op: "fork/exec", Path: cmd.Path, Err: syscall.EMFILE}
	}
	return err
}

// KillTree ends p, a process on this machine, and its descendants. Where there
// is no shell, it ends p alone.
func KillTree(p *os.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), killWait)
	defer cancel()
	// Stopped first, so that a script does not go on when its children end.
	script := "kill -STOP $1\n" + compact(killScript)
	_ = exec.CommandContext(ctx, sh, "-c", script, "drover", strconv.Itoa(p.Pid)).Run() // Kill has the last word.
	return p.Kill()
}

func closeFiles(files [3]*os.File) {
	for _, f := range files {
		if f != nil {
			f.Close()
		}
	}
}

// OverExec returns an Opener that runs each program as one long command with
// streamed input.
func OverExec(run func(context.Context, *Cmd) error) Opener {
	return func(ctx context.Context, argv []string) (*Stream, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		stdin, feed := io.Pipe()
		stdout, outW := io.Pipe()
		stderr, errW := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			err := contain.Brief(func() error { return run(ctx, &Cmd{Argv: argv, Stdin: stdin, Stdout: outW, Stderr: errW}) })
			if err != nil {
				err = &marked{error: err}
			}
			stdin.Close()
			outW.CloseWithError(err)
			errW.CloseWithError(err)
		}()
		return &Stream{Stdin: feed, Stdout: stdout, Stderr: stderr, Close: func() {
			// Let the shell end by itself: cancelling might kill the daemons it has started.
			feed.Close()
			go drain(stdout)
			go drain(stderr)
			select {
			case <-done:
			case <-time.After(killWait):
			}
			cancel()
			<-done
		}}, nil
	}
}

func drain(r io.Reader) { _, _ = io.Copy(io.Discard, r) }
