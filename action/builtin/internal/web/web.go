// Package web makes HTTP requests as a target would: from its network, through
// its proxies, with its certificates and its .netrc. Requests go over the
// connection's NetDialer or, where that is refused, through curl or wget.
package web

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/urllib"
)

// Options hold for all of a Client's requests. Paths are the target's.
type Options struct {
	urllib.Options
	NoNetrc, NoProxy, Insecure bool
	// Secret keeps even the URL out of the target's process list.
	Secret                        bool
	CAPath, ClientCert, ClientKey string
	UnixSocket                    string
	// Timeout bounds each wait for the server, not the whole request.
	Timeout time.Duration
	// Env is the task's environment, for a target that cannot be asked for its own.
	Env map[string]string
}

// A Client serves one task, one request at a time.
type Client struct {
	Options
	conn connection.Connection
	site site
	http urllib.Client
	// dialer is nil once it is known that the target does not forward.
	dialer connection.NetDialer
	// sent reports that some of a request may have reached a server.
	sent bool
}

// New returns a client that works through conn.
func New(ctx context.Context, conn connection.Connection, o Options) (c *Client, err error) {
	c = &Client{Options: o, conn: conn}
	if c.site, err = survey(ctx, conn, o.Env); err != nil {
		return nil, err
	}
	if c.dialer, _, err = connection.As[connection.NetDialer](ctx, conn); err != nil {
		return nil, err
	}
	c.http = urllib.Client{Options: o.Options, Exchange: c.exchange}
	if !o.NoProxy && o.UnixSocket == "" {
		c.http.Proxies = c.site.proxies
	}
	if !o.NoNetrc {
		c.http.Netrc = c.site.netrc
	}
	return c, nil
}

// Cookies returns all that servers have set so far.
func (c *Client) Cookies() []urllib.Cookie { return c.http.Cookies() }

// Do is [urllib.Client.Do]. It returns a [urllib.UnableError] only while this client has sent
// nothing at all, so that Ansible's module may then do the whole task.
func (c *Client) Do(ctx context.Context, req urllib.Request) (*urllib.Response, error) {
	resp, err := c.http.Do(ctx, req)
	if unable, ok := errors.AsType[*urllib.UnableError](err); ok && c.sent {
		return nil, &urllib.NetworkError{Err: unable.Err}
	}
	// A lost link is no fault of the server's, and keeps its own words.
	if failure, ok := errors.AsType[*urllib.NetworkError](err); ok && errors.Is(err, connection.ErrUnreachable) {
		return nil, failure.Err
	}
	return resp, err
}

// Pipe is [urllib.Pipe], for the actions that stream from a target.
func Pipe(ctx context.Context, write func(context.Context, io.Writer) error) io.ReadCloser {
	return urllib.Pipe(ctx, write)
}
