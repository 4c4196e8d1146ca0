package drovertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/machine"
	"github.com/drover/drover/drovertest/internal/memfs"
)

// fakeConn is one login to a Host, as one user.
type fakeConn struct {
	host  *Host
	user  string
	open  context.Context
	close context.CancelFunc
}

// connect returns a connection that ends with parent. user is the become user, or empty.
func (h *Host) connect(parent context.Context, user string) connection.Connection {
	c := &fakeConn{host: h, user: user}
	c.open, c.close = context.WithCancel(parent)
	if h.machine == nil {
		return c
	}
	return machineConn{c, machine.Session{Machine: h.machine, Login: h.Login, User: h.account(user), Live: c.live}}
}

// account returns whose rights a connection has on a machine. become is its become user, or empty.
func (h *Host) account(become string) string { return cmp.Or(become, h.Login) }

// ready returns why nothing can be started now, or nil.
func (c *fakeConn) ready(ctx context.Context) error {
	if c.open.Err() != nil {
		return fmt.Errorf("host %s is %w: %w", c.host.Name, connection.ErrUnreachable, connection.ErrNotStarted)
	}
	return ctx.Err()
}

var errCut = errors.New("the link was cut")

func (c *fakeConn) cutError() error {
	return fmt.Errorf("host %s is %w: %w", c.host.Name, connection.ErrUnreachable, errCut)
}

func (c *fakeConn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	if err := c.ready(ctx); err != nil {
		return connection.Exit{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.open, func() { cancel(errCut) })()
	code, err := c.run(ctx, cmd)
	if errors.Is(err, errCut) || err != nil && errors.Is(context.Cause(ctx), errCut) {
		err = c.cutError()
	}
	return connection.Exit{Code: code}, err
}

// run answers a command from the host's rules.
func (c *fakeConn) run(ctx context.Context, cmd *connection.Cmd) (code int, err error) {
	call, err := c.describe(cmd)
	if err != nil {
		return 0, err
	}
	rule, err := c.host.answer(ctx, call)
	if err != nil {
		return 0, err
	}
	if rule.Delay > 0 {
		select {
		case <-time.After(rule.Delay):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	if rule.Disconnect {
		c.host.cut()
		return 0, errCut
	}
	stdout := orDiscard(cmd.Stdout)
	stderr := orDiscard(cmd.Stderr)
	code = rule.Code
	if rule.Run != nil {
		code = rule.Run(ctx, call, stdout, stderr)
	}
	return code, cmp.Or(ctx.Err(), emit(stdout, rule.Stdout), emit(stderr, rule.Stderr))
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

func emit(w io.Writer, text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(w, text)
	return err
}

func (c *fakeConn) describe(cmd *connection.Cmd) (Call, error) {
	call := Call{Line: strings.Join(cmd.Argv, " "), Argv: slices.Clone(cmd.Argv), Dir: cmd.Dir, Env: maps.Clone(cmd.Env), User: c.user}
	if len(cmd.Argv) == 3 && cmd.Argv[1] == "-c" && strings.HasSuffix(cmd.Argv[0], "sh") {
		call.Line = cmd.Argv[2]
	}
	if cmd.Stdin == nil {
		return call, nil
	}
	input, err := io.ReadAll(cmd.Stdin)
	call.Stdin = string(input)
	return call, err
}

func (c *fakeConn) Close() error {
	c.close()
	return nil
}

func (c *fakeConn) Escalate(ctx context.Context, b connection.Become) (connection.Connection, error) {
	if err := c.ready(ctx); err != nil {
		return nil, err
	}
	user := cmp.Or(b.User, "root")
	if _, err := c.host.identify(user); err != nil {
		return nil, fmt.Errorf("cannot become %s: %w", user, err)
	}
	return c.host.connect(c.open, user), nil
}

// live is ready for the abilities below. A Pool redials only for a command, so
// these work again as soon as the host is back, as they would over a real link.
func (c *fakeConn) live(ctx context.Context) error {
	if c.open.Err() == nil {
		return ctx.Err()
	}
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	if c.host.isAway() {
		return c.ready(ctx)
	}
	return ctx.Err()
}

// unloggedFiles returns the files as the connection's user has them.
func (c *fakeConn) unloggedFiles() (memfs.View, error) {
	user, err := c.host.identify(c.host.account(c.user))
	return memfs.View{FS: c.host.files, User: user}, err
}

// files is unloggedFiles for an action's changes, over a link that works.
func (c *fakeConn) files(ctx context.Context) (memfs.View, error) {
	files, err := c.unloggedFiles()
	files.Changed = c.host.fileLog(ctx)
	return files, cmp.Or(c.live(ctx), err)
}

func (c *fakeConn) Files(ctx context.Context, req *remote.Request) ([]remote.File, error) {
	files, err := c.files(ctx)
	if err != nil {
		return nil, err
	}
	return files.Files(ctx, req)
}

func (c *fakeConn) Upload(ctx context.Context, dest string, r io.Reader, perm fs.FileMode) error {
	files, err := c.files(ctx)
	if err != nil {
		return err
	}
	return files.Upload(ctx, dest, r, perm)
}

func (c *fakeConn) Download(ctx context.Context, src string, w io.Writer) error {
	files, err := c.files(ctx)
	if err != nil {
		return err
	}
	return files.Download(ctx, src, w)
}
