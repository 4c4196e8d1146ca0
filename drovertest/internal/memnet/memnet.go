// Package memnet answers a fake host's connections in memory: with a banner, or with HTTP over TLS or not.
package memnet

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
)

// A Server is what listens on a port.
type Server struct {
	// Banner is sent first.
	Banner string
	// Handler may be nil.
	Handler http.Handler
	// Certificate is asked for if the client starts with TLS. If it is nil, the server speaks none.
	Certificate func() (*tls.Certificate, error)
	// OnlyTLS turns away plain HTTP.
	OnlyTLS bool
	// Panicked is called, on the handler's stack, with what that panics with.
	Panicked func(value any)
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
	if s.OnlyTLS || first[0] == tlsHandshake && s.Certificate != nil {
		served = tls.Server(conn, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.Certificate() }})
	}
	s.serveHTTP(ctx, served)
}

func (s Server) serveHTTP(ctx context.Context, conn net.Conn) {
	l := &soleListener{conn: conn, done: make(chan struct{})}
	server := http.Server{ //nolint:gosec // The client is the test's own.
		Handler:     s,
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

// ServeHTTP calls the Handler.
func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		switch value := recover(); value {
		case nil:
			return
		case http.ErrAbortHandler: // That is the way to hang up.
		default:
			s.Panicked(value)
		}
		panic(http.ErrAbortHandler)
	}()
	s.Handler.ServeHTTP(w, r)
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
