package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/drover/drover/connection"
)

// Dialer reaches a target on which all that it can do is start a program with
// three streams. Here that is os/exec; it could as well be an agent's RPC.
type Dialer struct{}

// Dial implements connection.Dialer. Enter keeps shells on top of the bare
// transport, and they supply the rest of the contract: directories, environments,
// exit codes, and killing a command's whole tree but no daemon.
func (Dialer) Dial(ctx context.Context) (connection.Connection, error) {
	return connection.Enter(ctx, bare{})
}

// bare has no login to close. If yours has, close it after the Connection that Enter returns.
type bare struct{}

func (bare) Close() error { return nil }

func (bare) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	program := exec.CommandContext(ctx, cmd.Argv[0], cmd.Argv[1:]...)
	program.Stdout, program.Stderr, program.WaitDelay = cmd.Stdout, cmd.Stderr, time.Second
	stdin, err := program.StdinPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		return connection.Exit{}, fmt.Errorf("%w: %w", connection.ErrUnreachable, err)
	}
	go func() {
		_, _ = io.Copy(stdin, cmd.Stdin) // A program need not read all of its input.
		stdin.Close()
	}()
	err = program.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = ctx.Err()
	}
	return connection.Exit{Code: program.ProcessState.ExitCode()}, err
}
