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

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/urllib"
)

// exchange sends one request, by whichever way the target allows.
func (c *Client) exchange(ctx context.Context, req *urllib.Request) (resp *urllib.Response, err error) {
	if req.URL.Scheme == "file" {
		return c.openFile(ctx, req)
	}
	if c.dialer != nil {
		resp, err = c.forwarded(ctx, req)
	}
	unable, isUnable := errors.AsType[*urllib.UnableError](err)
	switch {
	case c.dialer == nil, errors.Is(err, errNoForwarding):
		c.dialer = nil
		resp, err = c.byTool(ctx, req)
	case isUnable && !unable.Weak && c.site.tool == "curl":
		resp, err = c.byCurl(ctx, req)
	}
	if _, unsent := errors.AsType[*urllib.UnableError](err); !unsent && !errors.Is(err, urllib.ErrPlainProxy) {
		c.sent = true
	}
	return resp, err
}

func (c *Client) forwarded(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	direct := urllib.Direct{Dial: c.dial, Timeout: c.Timeout}
	if !c.Insecure {
		direct.Trust = c.authorities
	}
	if c.ClientCert != "" {
		direct.ClientCert = c.clientCert
	}
	resp, err := direct.Exchange(ctx, req)
	if errors.Is(err, errNoForwarding) {
		return nil, err
	} else if err != nil {
		return nil, cmp.Or(LinkFault(ctx, c.dialer), err)
	}
	resp.Body = &linkedBody{ReadCloser: resp.Body, sized: resp.Sized, fault: func() error { return LinkFault(ctx, c.dialer) }}
	return resp, nil
}

var errNoForwarding = errors.New("the target does not forward")

func (c *Client) dial(ctx context.Context, address string) (net.Conn, error) {
	network := "tcp"
	if c.UnixSocket != "" {
		network = "unix"
		address = c.UnixSocket
	}
	conn, err := c.dialer.DialContext(ctx, network, address)
	// Forwarding is done as the login, and a socket may be the become user's alone.
	if errors.Is(err, errors.ErrUnsupported) || err != nil && c.UnixSocket != "" && c.site.tool == "curl" {
		return nil, errNoForwarding
	}
	return conn, err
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

// openFile answers a file: URL from the target's disk.
func (c *Client) openFile(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
	f, err := remote.Stat(ctx, c.conn, remote.Query{Path: urllib.Unescape(req.URL.Path), Follow: true})
	if err != nil {
		return nil, err
	}
	if !f.IsRegular() {
		return nil, fmt.Errorf("%s is not a file on the target", f.Path)
	}
	return &urllib.Response{
		Status: http.StatusOK, URL: req.URL,
		Header: urllib.Header{"content-length": {strconv.FormatInt(f.Size, 10)}},
		Body: Pipe(ctx, func(ctx context.Context, w io.Writer) error {
			return connection.Download(ctx, c.conn, f.Path, w)
		}),
	}, nil
}
