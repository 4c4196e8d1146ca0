package connection

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

// An Escalator is a Connection that changes user by itself.
type Escalator interface {
	// Escalate returns a connection on which commands run as b says. Closing
	// that leaves the receiver open. A refusal does not wrap [ErrUnreachable].
	// The function [Escalate] has put the text of any PasswordSecret in b.Password.
	Escalate(ctx context.Context, b Become) (Connection, error)
}

// Escalate returns a connection that runs commands on c as another user. Unless
// c is an [Escalator], it keeps shells behind sudo, su or doas, each of which
// escalates once. A wrong or missing password is an error that does not wrap
// [ErrUnreachable]. Closing the result leaves c open.
func Escalate(ctx context.Context, c Connection, b Become) (Connection, error) {
	revealed, err := b.revealed(ctx)
	if err != nil {
		return nil, err
	}
	b = *revealed
	own, ok, err := As[Escalator](ctx, c)
	if err != nil {
		return nil, err
	}
	if ok {
		conn, err := contain.Value(func() (Connection, error) { return own.Escalate(ctx, b) })
		if conn == nil && err == nil {
			err = fmt.Errorf("%T escalated to no connection", own)
		}
		return conn, err
	}
	as := shell.Become{User: b.User, Method: b.Method, Password: b.Password, Exe: b.Exe, Flags: b.Flags, Dir: b.Dir}
	l, err := stack(ctx, c, func(below *shell.Client) (*shell.Client, error) { return below.Become(as) })
	if err != nil {
		return nil, err
	}
	return escalated{l}, nil
}

// Enter returns a connection that keeps its shells behind prefix, a command on
// c that runs its remaining arguments elsewhere and passes on their standard
// streams, such as {"docker", "exec", "-i", "web"}. Closing the result leaves c open.
//
// With no prefix, it gives the whole [Connection] contract to a transport that
// can only start a program and stream its input and output.
func Enter(ctx context.Context, c Connection, prefix ...string) (Connection, error) {
	l, err := stack(ctx, c, func(below *shell.Client) (*shell.Client, error) { return below.Enter(prefix), nil })
	if err != nil {
		return nil, err
	}
	return l, nil
}

// failed reports whether c is known to be of no further use. known is false if c cannot tell.
func failed(c Connection) (failed, known bool) {
	shells := shell.Of(c)
	return shells != nil && shells.Err() != nil, shells != nil
}

// A layer is a set of shells on top of another connection.
type layer struct {
	below  Connection
	shells *shell.Client
	base   *shell.Client // adapts below, if that has no shells of its own
}

func stack(ctx context.Context, c Connection, on func(*shell.Client) (*shell.Client, error)) (*layer, error) {
	l := &layer{below: c}
	below := shell.Of(c)
	if below == nil {
		l.base = overExec(c)
		below = l.base
	}
	var err error
	if l.shells, err = on(below); err != nil {
		return nil, err
	}
	if err := l.shells.Warm(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// overExec returns shells that each run as one long command on c.
func overExec(c Connection) *shell.Client {
	lost, fail := context.WithCancelCause(context.Background())
	return shell.New(shell.Config{
		MaxIdle: 1, // c may have a limit of its own, which idle shells must not use up.
		Err:     func() error { return context.Cause(lost) },
		Open: shell.OverExec(func(ctx context.Context, cmd *shell.Cmd) error {
			_, err := c.Exec(ctx, (*Cmd)(cmd))
			if errors.Is(err, ErrUnreachable) {
				fail(err)
			}
			return err
		}),
	})
}

func (l *layer) Shells() *shell.Client { return l.shells }

func (l *layer) Exec(ctx context.Context, cmd *Cmd) (Exit, error) {
	code, err := l.shells.Exec(ctx, (*shell.Cmd)(cmd))
	return Exit{Code: code}, err
}

func (l *layer) Close() error {
	l.shells.Close()
	if l.base != nil {
		l.base.Close()
	}
	return nil
}

// escalated is a layer that changes the user but not the network.
type escalated struct{ *layer }

func (e escalated) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer, ok, err := As[NetDialer](ctx, e.below)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, fmt.Errorf("this connection cannot dial from its target: %w", errors.ErrUnsupported)
	}
	return dialer.DialContext(ctx, network, address)
}
