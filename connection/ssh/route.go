package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
	"github.com/drover/drover/internal/safety/contain"
)

const maxHops = 10

// A route is the way to a server's port.
type route struct {
	dial    func(context.Context) (net.Conn, error)
	release func()
	byProxy bool // each dial runs ProxyCommand
	viaSSH  bool // each dial is a login to a bastion
}

func (a *attempt) route(ctx context.Context) (route, error) {
	switch {
	case a.Net != nil:
		return a.over(a.Net, func() {}), nil
	case a.Via != nil:
		return a.through(ctx, a.Via)
	case a.config.Names("proxyjump"):
		bastion, err := a.bastion()
		if err != nil {
			return route{}, finalError{err}
		}
		return a.through(ctx, bastion)
	case a.config.Names("proxycommand"):
		return a.proxy()
	}
	return route{dial: a.dialDirect, release: func() {}}, nil
}

func (a *attempt) over(d connection.NetDialer, release func()) route {
	dial := func(ctx context.Context) (net.Conn, error) {
		c, err := d.DialContext(ctx, "tcp", a.address())
		if err != nil {
			return nil, err
		}
		if c == nil {
			return nil, fmt.Errorf("%T returned no connection", d)
		}
		return contained(c), nil
	}
	return route{dial: dial, release: release}
}

func (a *attempt) dialDirect(ctx context.Context) (net.Conn, error) {
	network := a.config.Network("tcp")
	address := net.JoinHostPort(a.config.LookupName(), strconv.Itoa(a.config.Port()))
	sources, err := a.sources(ctx)
	if err != nil {
		return nil, err
	}
	var first error
	for _, source := range sources { // Each reaches only the addresses of its own family.
		c, err := (&net.Dialer{LocalAddr: source}).DialContext(ctx, network, address)
		if err == nil {
			return c, nil
		}
		if _, otherFamily := errors.AsType[*net.AddrError](first); first == nil || otherFamily {
			first = err
		}
	}
	return nil, first
}

// sources returns the local addresses to connect from. There is at least one, and nil is any.
func (a *attempt) sources(ctx context.Context) (sources []net.Addr, _ error) {
	if from := a.config.Get("bindaddress"); from != "" {
		addresses, err := net.DefaultResolver.LookupIPAddr(ctx, from)
		if err != nil {
			return nil, fmt.Errorf("BindAddress: %w", err)
		}
		for _, address := range addresses {
			sources = append(sources, &net.TCPAddr{IP: address.IP, Zone: address.Zone})
		}
		return sources, nil
	}
	name := a.config.Get("bindinterface")
	if name == "" {
		return []net.Addr{nil}, nil
	}
	from, err := net.InterfaceByName(name)
	if err != nil {
		return nil, fmt.Errorf("BindInterface %s: %w", name, err)
	}
	addresses, err := sshconfig.InterfaceAddresses(from)
	if len(addresses) == 0 {
		return nil, errors.Join(fmt.Errorf("BindInterface %s is down or has no address", name), err)
	}
	for _, address := range addresses {
		sources = append(sources, &net.TCPAddr{IP: address.AsSlice(), Zone: name})
	}
	return sources, nil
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
	return a.over(d, release), nil
}

// bastion returns the last hop of a ProxyJump list, reached by way of the others.
// As with OpenSSH, only the configuration files apply to it.
func (a *attempt) bastion() (Dialer, error) {
	if a.hops == maxHops {
		return Dialer{}, errors.New("ProxyJump goes round in a loop")
	}
	hop, earlier, err := a.config.Jump()
	d := Dialer{
		Host: hop.Host, Port: hop.Port, User: hop.User, ConfigFile: a.config.File,
		ConnectTimeout: a.ConnectTimeout, KeepAlive: a.KeepAlive, KeepAliveMisses: a.KeepAliveMisses, Warn: a.Warn, hops: a.hops + 1,
	}
	if earlier != "" {
		d.Args = []string{"-J", sshconfig.Literal(earlier)}
	}
	return d, err
}
