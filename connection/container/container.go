// Package container reaches containers, namespaces, jails and chroots.
//
// All are one mechanism: shells kept behind a command such as "docker exec",
// which runs on any other connection. A container on a remote host, entered
// through sudo, is
//
//	container.Dialer{
//		Kind:   container.Docker,
//		Name:   "web",
//		Via:    ssh.Dialer{Host: "node1"},
//		Become: &connection.Become{},
//	}
//
// and a [connection.Pool] shares the login among all the containers of that host.
package container

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/internal/dialkey"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/internal/posix/shell"
)

// Dialer enters one running container, which needs /bin/sh. Its connections
// cannot open network connections from inside.
type Dialer struct {
	// Kind is the tool to enter with.
	Kind Kind
	// Name is the container, pod, machine or jail; for [Chroot], the directory;
	// for [Setns], a process id, unless LeaderOf is set.
	Name string
	// LeaderOf, for [Setns], is the tool that knows Name's first process: [Docker], [Podman], [LXC], [LXD] or [Machinectl].
	LeaderOf Kind
	// User is the account inside. Where the tool has no flag for it, su is used.
	User string
	// Exe replaces the tool's program.
	Exe string
	// Flags go right after the program, as "--host" does for docker.
	Flags []string `secret:"true"`
	// ExecFlags go after its subcommand, as "--container" does for kubectl.
	ExecFlags []string `secret:"true"`
	// Via reaches the machine that the tool runs on. Nil means this one.
	Via connection.Dialer
	// Become, if not nil, is the user that the tool runs as there.
	Become *connection.Become
	// BecomeInside, if not nil, is the user that User changes to in the container, for every command.
	BecomeInside *connection.Become
}

// DialKey implements [connection.KeyedDialer].
func (d Dialer) DialKey() any {
	words := slices.Concat([]string{string(d.Kind), d.Name, string(d.LeaderOf), d.User, d.Exe}, d.Flags, []string{"\x00"}, d.ExecFlags)
	return [2]any{digest(words), [2]any{becomeKey(d.BecomeInside), connection.KeyOf(d.host())}}
}

func becomeKey(b *connection.Become) any {
	if b == nil {
		return nil
	}
	account := digest(append([]string{b.User, b.Method, b.Exe, b.Dir}, b.Flags...))
	var password any = digest([]string{b.Password})
	if b.Password == "" && b.PasswordSecret != nil {
		password = b.PasswordSecret // A Pool puts the text in its place.
	}
	return [2]any{account, dialkey.Credentials{Key: password}}
}

func digest(words []string) [sha256.Size]byte {
	b := make([]byte, 0, 256)
	for _, word := range words {
		b = append(append(b, word...), 0)
	}
	return sha256.Sum256(b)
}

// host reaches the place where the tool runs.
func (d Dialer) host() connection.Dialer {
	via := d.Via
	if via == nil {
		via = local.Dialer{}
	}
	if d.Become == nil {
		return via
	}
	return escalating{via, *d.Become}
}

// Dial implements [connection.Dialer]. Its errors, but for ctx's, wrap [connection.ErrUnreachable].
func (d Dialer) Dial(ctx context.Context) (connection.Connection, error) {
	c, err := d.dial(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), shell.Unreachable(fmt.Errorf("%v: %w", d, err)))
	}
	return c, nil
}

func (d Dialer) dial(ctx context.Context) (connection.Connection, error) {
	c, err := d.enter(ctx)
	if err != nil || d.BecomeInside == nil {
		return c, err
	}
	above, err := connection.Escalate(ctx, c, *d.BecomeInside)
	return own(c, above, err)
}

// enter returns a connection whose commands run in the container as User.
func (d Dialer) enter(ctx context.Context) (connection.Connection, error) {
	prefix, switchesUser, err := d.prefix()
	if err != nil {
		return nil, err
	}
	c, err := connection.DialShared(ctx, d.host())
	if err != nil {
		return nil, err
	}
	inside, err := connection.Enter(ctx, c, prefix...)
	// On a busy machine, buildah ends without having passed on all of a command's output.
	if err == nil && d.Kind == Buildah {
		shell.Of(inside).ExpectLoss()
	}
	if c, err = own(c, inside, err); err != nil || d.User == "" || switchesUser {
		return c, err
	}
	inside, err = connection.Escalate(ctx, c, connection.Become{Method: "su", User: d.User, Flags: []string{"-s", "/bin/sh"}})
	return own(c, inside, err)
}

// escalating dials a host and changes user there.
type escalating struct {
	via    connection.Dialer
	become connection.Become
}

func (e escalating) DialKey() any {
	return [2]any{becomeKey(&e.become), connection.KeyOf(e.via)}
}

func (e escalating) Dial(ctx context.Context) (connection.Connection, error) {
	c, err := connection.DialShared(ctx, e.via)
	if err != nil {
		return nil, err
	}
	above, err := connection.Escalate(ctx, c, e.become)
	return own(c, above, err)
}

// own returns above, made to close below too; or closes below if there is an error.
func own(below, above connection.Connection, err error) (connection.Connection, error) {
	if err != nil {
		below.Close()
		return nil, err
	}
	return &stacked{above, below}, nil
}

// stacked is no Wrapper, so that nobody takes the host's abilities for the container's.
type stacked struct {
	connection.Connection
	below connection.Connection
}

// Shells lets further layers use the streams of this one.
func (s *stacked) Shells() *shell.Client { return shell.Of(s.Connection) }

func (s *stacked) Close() error { return errors.Join(s.Connection.Close(), s.below.Close()) }
