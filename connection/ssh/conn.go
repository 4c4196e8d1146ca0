package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/quote"
	"github.com/drover/drover/internal/posix/shell"
)

// conn is one login.
type conn struct {
	client  *ssh.Client
	wire    *wire
	shells  *shell.Client
	env     []string // offered to each session
	agent   bool     // forwarded to each session
	release func()   // the route
	// doubtful says that the host's key has changed, so that nothing is forwarded to it.
	doubtful bool
	noSFTP   atomic.Bool
	work     sync.WaitGroup
	closing  sync.Once
}

func newConn(client *ssh.Client, w *wire, maxSessions int) *conn {
	c := &conn{client: client, wire: w, release: func() {}}
	version := string(client.ServerVersion())
	config := shell.Config{
		Open: c.open, OpenTerminal: c.openTerminal, Limit: maxSessions, Err: w.err, UserShell: true,
		// When a child of dropbear 2022 to 2024 exits, it closes any channel that has no command yet.
		Fragile: strings.Contains(version, "dropbear"),
	}
	// OpenSSH takes no input on a channel until it has started the command, and said so.
	if strings.Contains(version, "OpenSSH") {
		config.OpenCommand = c.openCommand
	}
	c.shells = shell.New(config)
	return c
}

func (c *conn) Shells() *shell.Client { return c.shells }

func (c *conn) Exec(ctx context.Context, cmd *connection.Cmd) (connection.Exit, error) {
	code, err := c.shells.Exec(ctx, (*shell.Cmd)(cmd))
	return connection.Exit{Code: code}, err
}

// Close hangs up. On the target that ends each shell's input, and with it any running command.
func (c *conn) Close() error {
	c.closing.Do(func() {
		c.wire.fail(errors.New("the connection is closed"))
		c.release()
		c.shells.Close()
		c.work.Wait()
	})
	return nil
}

// session opens a channel. x/crypto's own Session would wait a round trip for each request.
func (c *conn) session(ctx context.Context) (ssh.Channel, error) {
	type opened struct {
		channel ssh.Channel
		err     error
	}
	result := make(chan opened)
	go func() {
		channel, requests, err := c.client.OpenChannel("session", nil)
		c.wire.inSession.Store(true)
		select {
		case result <- opened{channel, err}:
		case <-ctx.Done():
			if err == nil {
				channel.Close()
			}
		}
		if err == nil {
			ssh.DiscardRequests(requests)
		}
	}()
	select {
	case r := <-result:
		return r.channel, c.sessionError(r.err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *conn) sessionError(err error) error {
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return fmt.Errorf("%w: %s", shell.ErrFull, shell.Printable(refusal.Message))
	}
	if err != nil {
		c.wire.fail(err)
		return shell.NotStarted(c.wire.err())
	}
	return nil
}

// open starts argv. The login shell sees only [sshconfig.Command].
func (c *conn) open(ctx context.Context, argv []string) (*shell.Stream, error) {
	stream, err := c.openCommand(ctx, sshconfig.Command)
	if err == nil {
		handOver(stream.Stdin, argv)
	}
	return stream, err
}

// openCommand has the login shell run command.
func (c *conn) openCommand(ctx context.Context, command string) (*shell.Stream, error) {
	ch, err := c.session(ctx)
	if err != nil {
		return nil, err
	}
	c.furnish(ch)
	ask(ch, "exec", struct{ Command string }{command})
	return streamOf(ch), nil
}

// furnish asks for the variables and the agent that each session has.
func (c *conn) furnish(ch ssh.Channel) {
	for _, entry := range c.env {
		name, value, _ := strings.Cut(entry, "=")
		ask(ch, "env", struct{ Name, Value string }{name, value})
	}
	if c.agent {
		ask(ch, "auth-agent-req@openssh.com", nil)
	}
}

// handOver makes the shell that reads stdin give way to argv.
func handOver(stdin io.Writer, argv []string) {
	_, _ = io.WriteString(stdin, "exec "+quote.Words(argv...)+"\n") // A failure shows in the first read.
}

// openTerminal starts argv on a terminal, where a long line cannot be typed.
// The command is one that [shell.Client] has made safe for any login shell.
func (c *conn) openTerminal(ctx context.Context, argv []string) (*shell.Stream, error) {
	ch, err := c.session(ctx)
	if err != nil {
		return nil, err
	}
	const noEcho = "\x35\x00\x00\x00\x00\x00"
	ask(ch, "pty-req", struct {
		Term                         string
		Columns, Rows, Width, Height uint32
		Modes                        string
	}{Term: "dumb", Columns: 80, Rows: 24, Modes: noEcho})
	c.furnish(ch)
	ask(ch, "exec", struct{ Command string }{quote.Words(argv...)})
	return streamOf(ch), nil
}

// ask sends a request without waiting to hear that it was granted.
func ask(ch ssh.Channel, name string, fields any) {
	var payload []byte
	if fields != nil {
		payload = ssh.Marshal(fields)
	}
	_, _ = ch.SendRequest(name, false, payload) // A failure shows in the first read.
}

func streamOf(ch ssh.Channel) *shell.Stream {
	return &shell.Stream{Stdin: halfCloser{ch}, Stdout: ch, Stderr: ch.Stderr(), Close: func() { ch.Close() }}
}

// halfCloser is a channel's input.
type halfCloser struct{ ssh.Channel }

func (h halfCloser) Close() error { return h.CloseWrite() }
