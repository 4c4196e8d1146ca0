package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drover/drover/internal/posix/shell"
)

func (c *conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if err := c.shells.Err(); err != nil {
		return nil, err
	}
	forwarded, err := c.client.DialContext(ctx, network, address)
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case refused && refusal.Reason == ssh.ConnectionFailed:
		return nil, fmt.Errorf("dial %s from the target: %s", address, shell.Printable(refusal.Message))
	case refused:
		return nil, fmt.Errorf("the server does not allow forwarding to %s: %w", address, errors.ErrUnsupported)
	case err != nil && c.wire.err() != nil:
		return nil, shell.Unreachable(c.wire.err())
	case err != nil:
		return nil, err
	}
	return newTunnel(forwarded, c.wire), nil
}

// A tunnel puts a pipe in each direction of a forwarded channel. The channel
// itself has no deadlines, and on a silent link closing it does not end a Read.
type tunnel struct {
	net.Conn          // the channel, for its addresses
	in, out  net.Conn // the caller's ends
	sent     chan struct{}
	lost     error // why the input ended, if the link did; set before in ends
}

func newTunnel(channel net.Conn, w *wire) *tunnel {
	in, incoming := net.Pipe()
	out, outgoing := net.Pipe()
	t := &tunnel{Conn: channel, in: in, out: out, sent: make(chan struct{})}
	go func() {
		_, _ = io.Copy(incoming, channel)
		t.lost = w.err()
		incoming.Close()
	}()
	go func() {
		defer close(t.sent)
		_, _ = io.Copy(channel, outgoing)
		outgoing.Close()
		if half, ok := channel.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite() // It fails only if the channel is closed already.
		}
	}()
	return t
}

// Read keeps a lost link from passing for the end of what the other side sent.
func (t *tunnel) Read(p []byte) (int, error) {
	n, err := t.in.Read(p)
	if errors.Is(err, io.EOF) && t.lost != nil {
		err = shell.Unreachable(t.lost)
	}
	return n, err
}

func (t *tunnel) Write(p []byte) (int, error)        { return t.out.Write(p) }
func (t *tunnel) SetReadDeadline(d time.Time) error  { return ignoreClosed(t.in.SetReadDeadline(d)) }
func (t *tunnel) SetWriteDeadline(d time.Time) error { return ignoreClosed(t.out.SetWriteDeadline(d)) }

func (t *tunnel) SetDeadline(d time.Time) error {
	return errors.Join(t.SetReadDeadline(d), t.SetWriteDeadline(d))
}

// ignoreClosed hides that a pipe refuses deadlines once its other end has finished.
func ignoreClosed(err error) error {
	if errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

// CloseWrite tells the other side that nothing more will be written.
func (t *tunnel) CloseWrite() error { return t.out.Close() }

// Close returns at once. What has been written gets a moment to leave.
func (t *tunnel) Close() error {
	go func() {
		select {
		case <-t.sent:
		case <-time.After(time.Second):
		}
		t.Conn.Close()
	}()
	return errors.Join(t.in.Close(), t.out.Close())
}
