// Package memnet answers a fake host's connections in memory: with a banner, or with HTTP over TLS or not.
package memnet

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

// A Server is what listens on a port.
type Server struct {
	// Banner is sent first.
	Banner string
	// Handler may be nil.
	Handler http.Handler
	// Certificate is asked for if the client starts with TLS.
	Certificate func() (*tls.Certificate, error)
}

// Serve answers conn until either end closes it, or ctx ends. It leaves nothing running.
func (s Server) Serve(ctx context.Context, raw net.Conn) {
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	conn := newBufferedConn(raw)
	defer conn.finish()
	if _, err := io.WriteString(conn, s.Banner); err != nil {
		return
	}
	if s.Handler == nil {
		if s.Banner == "" {
			_, _ = io.Copy(io.Discard, conn) // It says nothing until the client gives up.
		}
		return
	}
	const tlsHandshake = 0x16
	first, err := conn.in.Peek(1)
	if err != nil {
		return
	}
	var served net.Conn = conn
	if first[0] == tlsHandshake {
		served = tls.Server(conn, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.Certificate() }})
	}
	s.serveHTTP(ctx, served)
}

func (s Server) serveHTTP(ctx context.Context, conn net.Conn) {
	l := &soleListener{conn: conn, done: make(chan struct{})}
	server := http.Server{ //nolint:gosec // The client is the test's own.
		Handler:     s.Handler,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    log.New(io.Discard, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				close(l.done)
			}
		},
	}
	_ = server.Serve(l) // It ends with the listener's error.
}

// A soleListener accepts one connection, and fails once that is done with.
type soleListener struct {
	conn     net.Conn
	accepted bool
	done     chan struct{}
}

func (l *soleListener) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *soleListener) Close() error   { return nil }
func (l *soleListener) Addr() net.Addr { return l.conn.LocalAddr() }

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
