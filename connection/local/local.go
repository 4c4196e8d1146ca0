// Package local runs commands on the machine that the program itself runs on.
package local

import (
	"context"
	"fmt"
	"net"
	"os/exec"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
)

// Dialer reaches this machine, which needs /bin/sh. Commands run as the current
// user, in shells that take the program's environment when they start.
// Its connections are [connection.NetDialer]s.
type Dialer struct {
	// Dir is where commands start. Empty means the program's working directory.
	Dir string
}

// DialKey implements [connection.KeyedDialer].
func (d Dialer) DialKey() any { return d }

// OnController reports true, by which a dry run says where a task's work would be done.
func (Dialer) OnController() bool { return true }

// Dial implements [connection.Dialer]. The first command starts the first shell.
func (d Dialer) Dial(ctx context.Context) (connection.Connection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &conn{shell.New(shell.Config{Open: d.open})}, nil
}

func (d Dialer) open(_ context.Context, argv []string) (*shell.Stream, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = d.Dir
	p, err := shell.StartProcess(cmd)
	if err != nil {
		return nil, shell.NotStarted(fmt.Errorf("cannot start a shell: %w", err))
	}
	return &p.Stream, nil
}

type conn struct{ shells *shell.Client }

func (c *conn) Shells() *shell.Client { return c.shells }

func (c *conn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	code, err := c.shells.Exec(ctx, (*shell.Cmd)(cmd))
	return connection.Exit{Code: code}, err
}

func (c *conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (c *conn) Close() error {
	c.shells.Close()
	return nil
}
