package urllib

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/urllib/certs"
)

// Direct makes each exchange itself, on a connection of its own.
type Direct struct {
	// Dial connects to a host and port.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Timeout bounds each wait for the server.
	Timeout time.Duration
	// Trust is nil if any certificate will do.
	Trust certs.Store
	// ClientCert, if not nil, returns the certificate to show to a server that asks for one.
	ClientCert func(ctx context.Context) (*tls.Certificate, error)
}

// Exchange sends req at most once. It returns an [UnableError] only if it has sent none of it.
func (d Direct) Exchange(ctx context.Context, req *Request) (*Response, error) {
	if req.Proxy != nil && !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, req.Proxy.Scheme) {
		return nil, &UnableError{Option: "use_proxy", Err: fmt.Errorf("a proxy of type %q is not implemented", req.Proxy.Scheme)}
	}
	forServer, err := d.tlsConfig(ctx, req.URL)
	if err != nil {
		return nil, err
	}
	var forProxy *tls.Config
	if req.Proxy != nil {
		if forProxy, err = d.tlsConfig(ctx, URL{Scheme: req.Proxy.Scheme, Host: req.Proxy.Address}); err != nil {
			return nil, err
		}
	}
	raw, err := d.dial(ctx, req)
	if err != nil {
		return nil, &NetworkError{Err: err}
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	hangUp := func() error {
		stop()
		return raw.Close()
	}
	conn, err := prepare(&patientConn{raw, d.Timeout}, req, forProxy, forServer)
	var resp *Response
	if err == nil {
		resp, err = converse(conn, req, hangUp)
	}
	if err != nil {
		_ = hangUp()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return resp, nil
}

func (d Direct) dial(ctx context.Context, req *Request) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	if req.Proxy != nil {
		return d.Dial(ctx, req.Proxy.Address)
	}
	return d.Dial(ctx, req.URL.address())
}

// tlsConfig returns the settings for a handshake with peer, or nil if that is spoken to in plain text.
func (d Direct) tlsConfig(ctx context.Context, peer URL) (*tls.Config, error) {
	if peer.Scheme != "https" {
		return nil, nil
	}
	config := &tls.Config{
		ServerName: peer.Hostname(),
		MinVersion: tls.VersionTLS12,
		// Some servers ask for the client's certificate only once they have seen the path.
		Renegotiation: tls.RenegotiateFreelyAsClient,
		// VerifyConnection takes the place of Go's own check.
		InsecureSkipVerify: true,
	}
	if d.Trust != nil {
		verifier, err := certs.NewVerifier(ctx, d.Trust)
		if err != nil {
			return nil, err
		}
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verifier.Verify(ctx, state.PeerCertificates, peer.Hostname())
		}
	}
	if d.ClientCert != nil {
		cert, err := d.ClientCert(ctx)
		if err != nil {
			return nil, err
		}
		// OpenSSL shows it whichever authorities the server names.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return cert, nil }
	}
	return config, nil
}

// prepare does all that comes before the request's first byte. A nil config stands for plain text.
func prepare(conn net.Conn, req *Request, forProxy, forServer *tls.Config) (_ net.Conn, err error) {
	if forProxy != nil {
		if conn, err = secureProxy(conn, req, forProxy); err != nil {
			return nil, err
		}
	}
	if req.tunneled() {
		if err := openTunnel(conn, req); err != nil {
			return nil, &NetworkError{Err: err}
		}
	}
	if forServer == nil {
		return conn, nil
	}
	secured := tls.Client(conn, forServer)
	if err := secured.Handshake(); err != nil {
		return nil, handshakeError(err)
	}
	return secured, nil
}

// handshakeError tells what any client would meet from what only Go's TLS cannot do, such as
// reading a certificate with a negative serial number, or agreeing with a server that has only DHE.
func handshakeError(err error) error {
	if refusal, ok := errors.AsType[*certs.Error](err); ok {
		if refusal.Verdict == certs.Refused {
			return &NetworkError{Err: err}
		}
		return &UnableError{Option: "validate_certs", Err: err, Weak: refusal.Verdict == certs.Weak}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &NetworkError{Err: fmt.Errorf("[SSL: WRONG_VERSION_NUMBER] %w", err)}
	}
	if errors.Is(err, io.EOF) {
		return &NetworkError{Err: errors.New("[SSL: UNEXPECTED_EOF_WHILE_READING] EOF occurred in violation of protocol")}
	}
	// crypto/tls has no types for these.
	if text := err.Error(); strings.HasPrefix(text, "tls: ") || strings.Contains(text, "error: tls: ") {
		return &UnableError{Option: "url", Err: err}
	}
	return &NetworkError{Err: err}
}

// A patientConn gives up when nothing has moved in either direction for too long.
type patientConn struct {
	net.Conn
	timeout time.Duration
}

func (c *patientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // Read reports a closed connection itself.
	return c.Conn.Read(p)
}

func (c *patientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // So does Write.
	return c.Conn.Write(p)
}
