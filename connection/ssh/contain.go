package ssh

import (
	"net"

	"github.com/drover/drover/internal/safety/contain"
)

// contained returns c, made safe for x/crypto's goroutines if a caller may have written it.
func contained(c net.Conn) net.Conn {
	switch c.(type) {
	case *net.TCPConn, *tunnel:
		return c
	}
	return containedConn{c}
}

type containedConn struct{ net.Conn }

func (c containedConn) Read(p []byte) (int, error)  { return contain.IO(c.Conn.Read, p) }
func (c containedConn) Write(p []byte) (int, error) { return contain.IO(c.Conn.Write, p) }
func (c containedConn) Close() error                { return contain.Brief(c.Conn.Close) }
