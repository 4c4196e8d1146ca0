package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// roundTrip makes one exchange, by whichever way the target allows. Each way opens the body anew.
func (c *Client) roundTrip(req *http.Request) (resp *http.Response, err error) {
	if req.Body != nil {
		req.Body.Close()
	}
	if req.URL.Scheme == "file" {
		return c.openFile(req)
	}
	if c.dialer != nil {
		if resp, err = c.forwarded(req); errors.Is(err, errors.ErrUnsupported) {
			c.dialer = nil
		}
	}
	if c.dialer == nil {
		resp, err = c.byTool(req)
	}
	c.sent = c.sent || err == nil && req.Method != http.MethodGet && req.Method != http.MethodHead
	return resp, err
}

func (c *Client) forwarded(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	proxy, err := c.proxyFor(req.URL)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DialContext: c.dial, DisableKeepAlives: true, DisableCompression: true}
	if req.URL.Scheme == "https" || proxy != nil && proxy.Scheme == "https" {
		if transport.TLSClientConfig, err = c.tlsConfig(ctx); err != nil {
			return nil, err
		}
	}
	if req.GetBody != nil {
		req = req.Clone(ctx)
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, cmp.Or(LinkFault(ctx, c.dialer), err)
	}
	resp.Body = &linkedBody{ReadCloser: resp.Body, sized: resp.ContentLength >= 0 || len(resp.TransferEncoding) > 0,
		fault: func() error { return LinkFault(ctx, c.dialer) }}
	return resp, nil
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if c.UnixSocket != "" {
		network = "unix"
		address = c.UnixSocket
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	conn, err := c.dialer.DialContext(ctx, network, address)
	switch {
	case err == nil:
		return patientConn{conn, c.Timeout}, nil
	case c.UnixSocket != "" && c.site.tool == "curl":
		// Forwarding is done as the login, and the socket may be the become user's alone.
		return nil, errors.ErrUnsupported
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("timed out connecting to %s", address)
	}
	return nil, err
}

// LinkFault returns an error if the link under d has failed. To a forwarded
// connection, that looks like the other end closing it.
func LinkFault(ctx context.Context, d connection.NetDialer) error {
	link, ok := d.(connection.Connection)
	if !ok {
		return nil
	}
	checker, ok, err := connection.As[ability.LinkChecker](ctx, link)
	switch {
	case ok:
		err = checker.CheckLink(ctx)
	case err == nil:
		_, err = link.Exec(ctx, &connection.Cmd{Argv: []string{"/bin/sh", "-c", ":"}})
	}
	if errors.Is(err, connection.ErrUnreachable) {
		return fmt.Errorf("%w: the link was lost during the transfer", connection.ErrUnreachable)
	}
	return ctx.Err()
}

// A linkedBody tells a lost link from the server's fault, and from the end of a body of unknown size.
type linkedBody struct {
	io.ReadCloser
	sized bool
	fault func() error
	err   error
}

func (b *linkedBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.ReadCloser.Read(p)
	if b.err != nil && (b.err != io.EOF || !b.sized) { //nolint:errorlint // A failure that wraps io.EOF is not the end.
		b.err = cmp.Or(b.fault(), b.err)
	}
	return n, b.err
}

// A patientConn gives up when nothing has moved in either direction for too long.
type patientConn struct {
	net.Conn
	timeout time.Duration
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // Read reports a closed connection itself.
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // So does Write.
	return c.Conn.Write(p)
}

// openFile answers a file: URL from the target's disk.
func (c *Client) openFile(req *http.Request) (*http.Response, error) {
	f, err := remote.Stat(req.Context(), c.conn, remote.Query{Path: req.URL.Path, Follow: true})
	if err != nil {
		return nil, err
	}
	if !f.IsRegular() {
		return nil, fmt.Errorf("%s is not a file on the target", f.Path)
	}
	return &http.Response{
		StatusCode: http.StatusOK, Request: req, ContentLength: f.Size,
		Header: http.Header{"Content-Length": {strconv.FormatInt(f.Size, 10)}},
		Body: Pipe(req.Context(), func(ctx context.Context, w io.Writer) error {
			return connection.Download(ctx, c.conn, f.Path, w)
		}),
	}, nil
}
