package urllib

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"

	"golang.org/x/net/proxy"
)

// secureProxy begins TLS with the proxy itself.
func secureProxy(conn net.Conn, req *Request, config *tls.Config) (net.Conn, error) {
	// TLS passes over a protocol that it does not know. A plain proxy such as
	// tinyproxy sees an empty line in it, without which it would wait in silence.
	config.NextProtos = []string{"http/1.1", "\r\n\r\n"}
	secured := tls.Client(conn, config)
	err := secured.Handshake()
	if err == nil {
		return secured, nil
	}
	// Conn is set only if the very first bytes were not TLS.
	garbled, _ := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case !req.tunneled():
	case garbled.Conn != nil:
		return nil, ErrPlainProxy
	case isTimeout(err), errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return nil, &NetworkError{Err: ErrMuteProxy}
	}
	return nil, handshakeError(err)
}

// openTunnel has the proxy at the other end of conn connect it to req's server.
func openTunnel(conn net.Conn, req *Request) error {
	if req.Proxy.IsSOCKS() {
		return openSOCKS(conn, req)
	}
	head := fmt.Sprintf("CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n", req.URL.address())
	if login := req.ProxyLogin(); login != "" {
		head += "Proxy-Authorization: " + login + "\r\n"
	}
	if _, err := io.WriteString(conn, head+"\r\n"); err != nil {
		return err
	}
	// The buffer takes nothing of the server's, since in TLS the client speaks first.
	resp, err := readHead(&lineReader{Reader: bufio.NewReader(conn), left: MaxHead})
	if err == nil && resp.Status != http.StatusOK {
		err = fmt.Errorf("Tunnel connection failed: %d %s", resp.Status, resp.Reason)
	}
	return err
}

func openSOCKS(conn net.Conn, req *Request) error {
	var login *proxy.Auth
	if req.Proxy.user != "" {
		login = &proxy.Auth{User: req.Proxy.user, Password: req.Proxy.password}
	}
	socks, err := proxy.SOCKS5("tcp", req.Proxy.Address, login, dialed{conn})
	if err == nil {
		_, err = socks.Dial("tcp", req.URL.address())
	}
	return err
}

// dialed is a dialer whose connection is made already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
