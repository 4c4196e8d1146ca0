package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/ssh/internal/sshconfig"
)

// openForwards serves the forwards for as long as c lasts. As with ssh, one that cannot
// be had is only worth a warning, unless ExitOnForwardFailure is set.
func (a *attempt) openForwards(ctx context.Context, c *conn) error {
	defer context.AfterFunc(ctx, func() { c.wire.fail(ctx.Err()) })() // A request for a port takes no context.
	for _, f := range a.forwards {
		err := c.forward(f)
		if err == nil {
			continue
		}
		err = fmt.Errorf("cannot forward %s to %s: %w", f.Listen.Address, f.To.Address, err)
		if a.config.Enabled("exitonforwardfailure") {
			return err
		}
		a.warn("%v", err)
	}
	return nil
}

func (c *conn) forward(f sshconfig.Forward) error {
	if c.doubtful {
		return errors.New("the host's key has changed")
	}
	listen, far := net.Listen, connection.NetDialer(c)
	if f.Remote {
		listen, far = c.client.Listen, new(net.Dialer)
	}
	l, err := listen(f.Listen.Network, f.Listen.Address)
	if err != nil {
		return err
	}
	c.work.Go(func() {
		<-c.wire.life.Done()
		l.Close()
	})
	c.work.Go(func() {
		for accepted, err := l.Accept(); err == nil; accepted, err = l.Accept() {
			c.work.Go(func() { join(c.wire.life, accepted, far, f.To) })
		}
	})
	return nil
}

// join passes data between accepted and a new connection, until both directions or ctx have ended.
func join(ctx context.Context, accepted net.Conn, far connection.NetDialer, to sshconfig.Endpoint) {
	defer accepted.Close()
	dialled, err := far.DialContext(ctx, to.Network, to.Address)
	if err != nil {
		return // The client sees a hang-up, as it does with ssh.
	}
	defer dialled.Close()
	hangUp := func() {
		accepted.Close()
		dialled.Close()
	}
	defer context.AfterFunc(ctx, hangUp)()
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			hangUp()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { pass(accepted, dialled) })
	both.Go(func() { pass(dialled, accepted) })
	both.Wait()
}
