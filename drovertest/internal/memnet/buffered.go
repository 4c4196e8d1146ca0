package memnet

import (
	"bufio"
	"io"
	"net"
	"sync"
	"time"
)

// A bufferedConn has the buffers that net.Pipe lacks, without which two ends that write at once would wait for ever.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
	// out has what is yet to be sent. closing ends the sending once that is empty.
	out      chan []byte
	closing  chan struct{}
	closeOut func()
	sending  sync.WaitGroup
}

func newBufferedConn(raw net.Conn) *bufferedConn {
	c := &bufferedConn{Conn: raw, in: bufio.NewReader(raw), out: make(chan []byte, 64), closing: make(chan struct{})}
	c.closeOut = sync.OnceFunc(func() { close(c.closing) })
	c.sending.Go(c.send)
	return c
}

func (c *bufferedConn) send() {
	defer c.Conn.Close()
	defer c.closeOut()
	for {
		var data []byte
		select {
		case data = <-c.out:
		case <-c.closing:
			if len(c.out) == 0 {
				return
			}
			data = <-c.out
		}
		if _, err := c.Conn.Write(data); err != nil {
			return
		}
	}
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *bufferedConn) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	select {
	case c.out <- append([]byte(nil), p...):
		return len(p), nil
	case <-c.closing:
		return 0, net.ErrClosed
	}
}

// SetWriteDeadline does nothing: a deadline must not reach what has been written already.
func (c *bufferedConn) SetWriteDeadline(time.Time) error { return nil }

func (c *bufferedConn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// Close lets what was written reach the other end first.
func (c *bufferedConn) Close() error {
	c.closeOut()
	return nil
}

// finish waits for that. It takes what the client still sends, which may read nothing before it is rid of it.
func (c *bufferedConn) finish() {
	c.closeOut()
	_, _ = io.Copy(io.Discard, c.Conn)
	c.sending.Wait()
}
