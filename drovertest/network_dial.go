package drovertest

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"runtime/debug"
	"syscall"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest/internal/memnet"
)

// closed says why a listener takes no connection now, or returns "".
func (l listener) closed() string {
	h := l.owner
	h.mu.Lock()
	away := h.isAway()
	h.mu.Unlock()
	if away && isAnyAddress(l.host) {
		return h.Name + " is unreachable"
	}
	if service, _ := h.machine.Service(l.Service); l.Service != "" && !service.Running {
		return "the service " + l.Service + " is not running"
	}
	return ""
}

var _ connection.NetDialer = machineConn{}

func (c machineConn) DialContext(ctx context.Context, kind, address string) (net.Conn, error) {
	if err := c.live(ctx); err != nil {
		return nil, err
	}
	host, number := "", address
	if kind != "unix" {
		var err error
		if host, number, err = net.SplitHostPort(address); err != nil {
			return nil, err
		}
	}
	l, found := c.host.network.find(c.host, host, number)
	why := "nothing listens there; see Host.Listen"
	if found {
		why = l.closed()
	}
	if why != "" {
		// The actions report a refusal in Ansible's words, which have no room for the reason.
		c.host.hint("cannot connect to %s: %s", address, why)
		return nil, fmt.Errorf("dial %s: %w", address, syscall.ECONNREFUSED)
	}
	near, far := net.Pipe()
	c.host.jobs.Go(func() { l.server(host).Serve(c.host.life, far) })
	return near, nil
}

// server returns what answers a client that has asked for host.
func (l listener) server(host string) memnet.Server {
	server := memnet.Server{Banner: l.Banner, Handler: l.Handler, OnlyTLS: l.number == "443"}
	server.Panicked = func(value any) {
		l.owner.report(fmt.Errorf("the handler of %s panicked: %v\n%s", l.Address, value, debug.Stack()))
	}
	if l.number == "80" {
		return server
	}
	server.Certificate = func() (*tls.Certificate, error) {
		authority, err := l.owner.network.authority()
		if err != nil {
			return nil, err
		}
		return authority.Issue(host)
	}
	return server
}
