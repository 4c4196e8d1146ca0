// Package connection defines how drover reaches a target and keeps it logged in.
//
// A [Dialer] opens a [Connection]. A [Pool] keeps one for each host and lends
// it out as a [Binding]. The transports are in the subpackages.
package connection

import (
	"context"
	"io"
	"net"

	"github.com/drover/drover/internal/posix/shell"
)

// A Connection runs commands on one target. It is safe for concurrent use.
type Connection interface {
	// Exec runs cmd and waits for it. A non-zero exit is not an error. When ctx
	// ends, Exec kills the command's process tree and returns ctx's error.
	// When the link fails, the error wraps [ErrUnreachable]. Exec does not use
	// cmd's writers after it returns.
	Exec(ctx context.Context, cmd *Cmd) (Exit, error)
	// Close ends the login and every command still running. Closing twice is harmless.
	Close() error
}

// Cmd is a program to run on a target.
type Cmd struct {
	// Argv is the program and its arguments, passed as they are. A program
	// without a slash is looked up in PATH, Env's included.
	Argv []string
	// Dir is the working directory. Empty means the login's.
	Dir string
	// Env is added to the login's environment. Values never appear in an argv.
	Env map[string]string
	// Stdin is the command's input; nil is empty. A reader with a Len method,
	// such as *bytes.Reader, may travel with the request. Any other is streamed
	// while the command runs, so it can be large or interactive. Exec does not
	// wait for a Read that is still blocked when the command ends.
	Stdin io.Reader
	// Stdout and Stderr receive output as it is written; nil discards it.
	// They may be called concurrently with each other.
	Stdout, Stderr io.Writer
}

// Exit tells how a command ended.
type Exit struct {
	// Code is the exit status as a shell reports it: 126 or 127 if the program
	// could not be started, 128+n after signal n.
	Code int
}

// A Dialer logs in to one target.
type Dialer interface {
	// Dial opens a connection. ctx bounds the dial, not the connection.
	Dial(ctx context.Context) (Connection, error)
}

// A KeyedDialer is a Dialer that can tell when two values have equal settings,
// so that a [Pool] finds the same login for both. Other Dialers are compared
// field by field: slices by content; pointers, maps and functions by identity.
// So are the other fields of a Dialer that has this method only by embedding.
type KeyedDialer interface {
	Dialer
	// DialKey returns a comparable value that is equal for equal settings and
	// shows no secret when printed. It is called for every task.
	DialKey() any
}

// ErrUnreachable is wrapped by every error that means the target could not be
// reached or the link was lost. A command may or may not have run.
var ErrUnreachable = shell.ErrUnreachable

// ErrNotStarted is wrapped, beside [ErrUnreachable], only when a command
// certainly did not start and its input was not read, so it is safe to send again.
var ErrNotStarted = shell.ErrNotStarted

// Become says which user to run as, and how to get there.
type Become struct {
	// User is the account to become. Empty means root.
	User string
	// Method is "sudo" (the default), "su" or "doas".
	Method string
	// Password is sent only when the method asks for it.
	Password string `secret:"true"`
	// PasswordSecret, if not nil, gives the password when Password is empty.
	PasswordSecret *Secret `json:",omitempty"`
	// Exe replaces the method's program. Unless all of it names a program on the target,
	// it is shell text that the method's arguments follow: "sudo su -" with Method "su".
	Exe string
	// Flags replaces the method's default flags.
	Flags []string
	// Dir, if not empty, is the directory that the method's program starts in.
	Dir string
}

// Target is what a task needs a connection to.
type Target struct {
	// Host is the inventory name. Hosts never share a login.
	Host string
	// Dialer reaches the host.
	Dialer Dialer
	// Become, if not nil, is the user that commands run as.
	Become *Become
}

// A Binder lends out connections. [Pool] is one; a host program can supply its own.
type Binder interface {
	// Bind returns a lease on t at once, without dialling. It is called concurrently.
	Bind(t Target) Binding
}

// A Binding is a lease on a connection, which it dials on first use. Its Close
// ends the lease, not the login.
type Binding interface {
	Connection
	// Reset retires the host's login: the next use, by any lease, logs in again.
	// The old login and everything kept on it close once no other lease is using
	// them, so another task's command runs to its end.
	Reset(ctx context.Context) error
}

// A Wrapper is a Connection that stands for another one without changing where
// or as whom commands run. [As] looks through it.
type Wrapper interface {
	// Unwrap returns the inner connection, dialling it if need be.
	Unwrap(ctx context.Context) (Connection, error)
}

// As returns the first connection in c's chain of [Wrapper]s that has the
// optional ability T. It reports false if none has.
func As[T any](ctx context.Context, c Connection) (T, bool, error) {
	for {
		if able, ok := c.(T); ok {
			return able, true, nil
		}
		var none T
		w, ok := c.(Wrapper)
		if !ok {
			return none, false, nil
		}
		var err error
		if c, err = w.Unwrap(ctx); err != nil {
			return none, false, err
		}
	}
}

// A NetDialer is a Connection that can open network connections from the target.
type NetDialer interface {
	// DialContext connects to address as the target sees it. The error wraps
	// [errors.ErrUnsupported] if the target does not allow forwarding.
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// A Keeper is a Connection that holds helpers, such as an interpreter, for as
// long as its login lasts. A Pool's Bindings are Keepers.
type Keeper interface {
	// Keep returns the helper stored under key for this host and become user,
	// calling open if there is none. Concurrent callers share one open. open's
	// Connection stays valid after the lease ends.
	//
	// The helper is closed with the login, or earlier if a command of its own holds
	// a session that the target cannot spare, though never under a lease that it was
	// returned to. So ask for it anew with each lease.
	Keep(ctx context.Context, key any, open func(context.Context, Connection) (io.Closer, error)) (io.Closer, error)
}
