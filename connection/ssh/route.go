package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/shell"
	"github.com/drover/drover/internal/safety/contain"
)

const maxHops = 10

// A route is the way to a server's port.
type route struct {
	dial    func(context.Context) (net.Conn, error)
	release func()
}

func (a *attempt) route(ctx context.Context) (route, error) {
	jump, command := a.config.Get("proxyjump"), a.config.Get("proxycommand")
	switch {
	case a.Net != nil:
		return a.over(a.Net, "tcp", func() {}), nil
	case a.Via != nil:
		return a.through(ctx, a.Via)
	case jump != "" && !strings.EqualFold(jump, "none"):
		bastion, err := a.bastion(jump)
		if err != nil {
			return route{}, err
		}
		return a.through(ctx, bastion)
	case command != "" && !strings.EqualFold(command, "none"):
		command, err := a.config.Command(command)
		return route{func(context.Context) (net.Conn, error) { return startProxy(command) }, func() {}}, err
	}
	return a.direct()
}

func (a *attempt) over(d connection.NetDialer, network string, release func()) route {
	dial := func(ctx context.Context) (net.Conn, error) {
		c, err := d.DialContext(ctx, network, a.address())
		if err != nil {
			return nil, err
		}
		if c == nil {
			return nil, fmt.Errorf("%T returned no connection", d)
		}
		return contained(c), nil
	}
	return route{dial, release}
}

func (a *attempt) direct() (_ route, err error) {
	network := "tcp" + map[string]string{"inet": "4", "inet6": "6"}[a.config.Word("addressfamily")]
	var d net.Dialer
	if from := a.config.Get("bindaddress"); from != "" {
		if d.LocalAddr, err = net.ResolveTCPAddr(network, net.JoinHostPort(from, "0")); err != nil {
			return route{}, fmt.Errorf("BindAddress: %w", err)
		}
	}
	return a.over(&d, network, func() {}), nil
}

func (a *attempt) through(ctx context.Context, bastion connection.Dialer) (route, error) {
	c, err := connection.DialShared(ctx, bastion)
	if err != nil {
		return route{}, fmt.Errorf("bastion: %w", err)
	}
	release := func() { _ = contain.Brief(c.Close) } // The login's outcome does not depend on it.
	d, ok, err := connection.As[connection.NetDialer](ctx, c)
	if !ok {
		release()
		return route{}, errors.Join(errors.New("the bastion cannot open network connections"), err)
	}
	return a.over(d, "tcp", release), nil
}

// bastion returns the last hop of a ProxyJump list, reached by way of the others.
// As with OpenSSH, only the configuration files apply to it.
func (a *attempt) bastion(hops string) (Dialer, error) {
	if a.hops == maxHops {
		return Dialer{}, errors.New("ProxyJump goes round in a loop")
	}
	hops, err := a.config.Command(hops)
	if err != nil {
		return Dialer{}, err
	}
	comma := strings.LastIndexByte(hops, ',')
	d := Dialer{
		Host: strings.TrimPrefix(hops[comma+1:], "ssh://"), ConfigFile: a.config.File,
		ConnectTimeout: a.ConnectTimeout, KeepAlive: a.KeepAlive, KeepAliveMisses: a.KeepAliveMisses, Warn: a.Warn, hops: a.hops + 1,
	}
	if comma >= 0 {
		d.Args = []string{"-J", hops[:comma]}
	}
	at := strings.LastIndexByte(d.Host, '@') + 1
	if host, port, err := net.SplitHostPort(d.Host[at:]); err == nil {
		if d.Port, err = strconv.Atoi(port); err != nil {
			return Dialer{}, fmt.Errorf("ProxyJump %s has a bad port", hops)
		}
		d.Host = d.Host[:at] + host
	}
	return d, nil
}

// A proxyConn is a ProxyCommand's input and output.
type proxyConn struct {
	io.Reader
	io.Writer
	close  func()
	heard  chan struct{} // closed when stderr is complete
	stderr []byte
}

func startProxy(command string) (net.Conn, error) {
	s, err := shell.StartProcess(exec.Command("/bin/sh", "-c", "exec "+command))
	if err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	p := &proxyConn{Reader: s.Stdout, Writer: s.Stdin, heard: make(chan struct{})}
	go func() {
		defer close(p.heard)
		p.stderr, _ = io.ReadAll(io.LimitReader(s.Stderr, 1024))
		_, _ = io.Copy(io.Discard, s.Stderr)
	}()
	p.close = sync.OnceFunc(func() {
		s.Stdin.Close()
		select { // A command that has failed gets to say why.
		case <-p.heard:
		case <-time.After(100 * time.Millisecond):
		}
		s.Close()
	})
	return p, nil
}

// complaint returns the start of what a closed command wrote to stderr.
func (p *proxyConn) complaint() string {
	<-p.heard
	return shell.Printable(string(p.stderr))
}

func (p *proxyConn) Close() error                     { p.close(); return nil }
func (p *proxyConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (p *proxyConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (p *proxyConn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (p *proxyConn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (p *proxyConn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }
