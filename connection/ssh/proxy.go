package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/posix/shell"
)

// runsSSH finds the ssh program among the words of a command.
var runsSSH = regexp.MustCompile(`(^|[\s/'"])ssh['"]?\s`)

// proxy returns the route through ProxyCommand.
func (a *attempt) proxy() (route, error) {
	text, err := a.config.ShellText(a.config.Get("proxycommand"))
	if err != nil {
		return route{}, finalError{err}
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		cmd := sshconfig.InShell(context.WithoutCancel(ctx), "exec "+text)
		if a.config.Enabled("proxyusefdpass") {
			return receiveConn(ctx, cmd)
		}
		return startProxy(cmd)
	}
	return route{dial: dial, release: func() {}, byProxy: true, viaSSH: runsSSH.MatchString(text)}, nil
}

func proxyFailure(ctx context.Context, complaint string) error {
	return markDrop(ctx, fmt.Errorf("the ProxyCommand failed: %s", complaint))
}

// A streamConn makes a net.Conn of a stream that has no addresses or deadlines.
type streamConn struct {
	io.Reader
	io.Writer
	close func()
}

func (c streamConn) Close() error                   { c.close(); return nil }
func (streamConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (streamConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (streamConn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (streamConn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (streamConn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

// A proxyConn is a ProxyCommand's input and output.
type proxyConn struct {
	streamConn
	*stderr
	gone atomic.Bool // one of the two has failed
}

func (c *proxyConn) Read(p []byte) (int, error)  { return c.note(c.streamConn.Read(p)) }
func (c *proxyConn) Write(p []byte) (int, error) { return c.note(c.streamConn.Write(p)) }

func (c *proxyConn) note(n int, err error) (int, error) {
	if err != nil {
		c.gone.Store(true)
	}
	return n, err
}

func startProxy(cmd *exec.Cmd) (net.Conn, error) {
	p, err := shell.StartProcess(cmd)
	if err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	c := &proxyConn{stderr: listen(p.Stderr)}
	hangUp := sync.OnceFunc(func() {
		gone := c.gone.Load()
		p.Stdin.Close()
		c.await(gone)
		dismiss(cmd, p, 100*time.Millisecond)
	})
	c.streamConn = streamConn{p.Stdout, p.Stdin, hangUp}
	return c, nil
}

// dismiss closes p, which is cmd as it runs, and whose input has ended. Not every program ends with its
// input, so after grace it gets SIGHUP, as a proxy does from ssh. So do its children, since it may be a script.
func dismiss(cmd *exec.Cmd, p *shell.Process, grace time.Duration) {
	select {
	case <-p.Exited:
	case <-time.After(grace):
		signalHangUp(cmd.Process)
	}
	p.Close()
}

// stderr keeps the end of what a program complains of. The start may be a server's banner.
type stderr struct {
	ended chan struct{}
	tail  []byte
}

func listen(r io.Reader) *stderr {
	const keep = 1024
	s := &stderr{ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		buffer := make([]byte, keep)
		for {
			n, err := r.Read(buffer)
			s.tail = append(s.tail, buffer[:n]...)
			s.tail = s.tail[max(len(s.tail)-keep, 0):]
			if err != nil {
				return
			}
		}
	}()
	return s
}

// await gives a program a moment to say why it has failed. One that is gone has said it,
// and the wait is only for this side to read that, which on a busy machine takes longer.
func (s *stderr) await(gone bool) {
	limit := 100 * time.Millisecond
	if gone {
		limit = 2 * time.Second
	}
	select {
	case <-s.ended:
	case <-time.After(limit):
	}
}

// complaint returns the text, once the stream has ended or been closed.
func (s *stderr) complaint() string {
	<-s.ended
	return shell.Printable(string(s.tail))
}
