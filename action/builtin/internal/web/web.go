// Package web makes HTTP requests as a target would: from its network, through
// its proxies, with its certificates and its .netrc. Requests go over the
// connection's NetDialer or, where that is refused, through curl or wget.
package web

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/drover/drover/connection"
)

// Options hold for all of a Client's requests. Paths are the target's.
type Options struct {
	Username, Password string
	// ForceBasicAuth sends the password without waiting to be asked.
	ForceBasicAuth             bool
	NoNetrc, NoProxy, Insecure bool
	// KeepEncoded leaves a gzip response as it came.
	KeepEncoded bool
	// Secret keeps even the URL out of the target's process list.
	Secret                        bool
	CAPath, ClientCert, ClientKey string
	UnixSocket                    string
	// Timeout bounds each wait for the server, not the whole request.
	Timeout time.Duration
	// Redirects is "all", "none", "safe" (after GET and HEAD) or "urllib2" (and after POST, as a GET).
	Redirects string
	Header    map[string]string
	// Unredirected names headers that are not sent after a redirect.
	Unredirected []string
	// OnLogin, if not nil, is told of a login that is taken from the target's .netrc.
	OnLogin func(user, password string)
	// Env is the task's environment, for a target that cannot be asked for its own.
	Env map[string]string
}

// UnsupportedError reports an option that cannot be honoured on this target.
type UnsupportedError struct{ Option, Reason string }

func (e *UnsupportedError) Error() string { return e.Option + ": " + e.Reason }

// A Request is one call. Its Header yields to the Options'.
type Request struct {
	Method, URL string
	Header      http.Header
	// Body, if not nil, opens Size bytes. It may be called more than once.
	Body func() (io.ReadCloser, error)
	Size int64
}

// A Client serves one task, one request at a time.
type Client struct {
	Options
	conn connection.Connection
	site site
	jar  http.CookieJar
	// dialer is nil once it is known that the target does not forward.
	dialer connection.NetDialer
	// sent reports that a request that may have changed something has gone out.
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
	c.jar, err = cookiejar.New(nil)
	return c, err
}

// Cookies returns those that the server at u has set so far.
func (c *Client) Cookies(u *url.URL) []*http.Cookie { return c.jar.Cookies(u) }

// Do sends r, follows redirects and answers a demand for a password. The caller closes the body.
func (c *Client) Do(ctx context.Context, r Request) (*http.Response, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	login := c.loginFor(req)
	resp, err := c.send(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		if again := login.answer(resp); again != nil {
			resp.Body.Close()
			resp, err = c.send(again)
		}
	}
	if unsupported, ok := errors.AsType[*UnsupportedError](err); ok && c.sent {
		err = errors.New(unsupported.Error()) // Nobody else may start over now.
	}
	if err != nil {
		return nil, err
	}
	return c.decode(resp)
}

func (c *Client) build(ctx context.Context, r Request) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimSpace(r.URL), nil)
	if err != nil {
		return nil, fmt.Errorf("the request is not valid: %w", withoutURL(err))
	}
	switch req.URL.Scheme {
	case "http", "https", "file":
	case "ftp":
		return nil, &UnsupportedError{"url", "FTP is not implemented"}
	default:
		return nil, fmt.Errorf("unknown url type: %q", req.URL.Redacted())
	}
	req.URL.RawQuery = strings.ReplaceAll(req.URL.RawQuery, " ", "%20")
	req.Header.Set("Accept-Encoding", "identity")
	for name, values := range r.Header {
		req.Header[name] = values
	}
	for name, text := range c.Header {
		if strings.ContainsAny(name+text, "\r\n\x00") {
			return nil, fmt.Errorf("the header %q holds a line break or NUL", name)
		}
		req.Header.Set(name, text)
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if r.Body != nil && r.Size > 0 {
		req.GetBody = r.Body
		req.ContentLength = r.Size
	}
	return req, nil
}

func (c *Client) send(req *http.Request) (*http.Response, error) {
	client := http.Client{Transport: roundTripper(c.roundTrip), Jar: c.jar, CheckRedirect: c.checkRedirect}
	resp, err := client.Do(req)
	return resp, withoutURL(err)
}

// withoutURL drops the URL from an error, since it may hold a secret.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	from := via[len(via)-1].Method
	safe := from == http.MethodGet || from == http.MethodHead
	switch {
	case c.Redirects == "none", c.Redirects == "safe" && !safe,
		c.Redirects == "urllib2" && !safe && (from != http.MethodPost || next.Method == from):
		return http.ErrUseLastResponse
	case next.URL.Scheme != "http" && next.URL.Scheme != "https":
		return fmt.Errorf("the server redirects to a URL of type %q", next.URL.Scheme)
	case len(via) > maxRedirects:
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	if referer := via[0].Header["Referer"]; referer != nil {
		next.Header["Referer"] = referer
	}
	if !sameServer(via[0].URL, next.URL) {
		next.Header.Del("Authorization")
	}
	for _, name := range c.Unredirected {
		next.Header.Del(name)
	}
	return nil
}

func (c *Client) decode(resp *http.Response) (*http.Response, error) {
	if c.KeepEncoded || !strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		return resp, nil
	}
	plain, err := gzip.NewReader(resp.Body)
	switch {
	case errors.Is(err, io.EOF): // There is no body.
		return resp, nil
	case err != nil:
		resp.Body.Close()
		return nil, fmt.Errorf("decompressing the response: %w", err)
	}
	resp.Body = readCloser{plain, resp.Body.Close}
	return resp, nil
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// Pipe returns a reader of what write writes. Closing it ends write's context and waits for it.
func Pipe(ctx context.Context, write func(context.Context, io.Writer) error) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(write(ctx, w))
	}()
	return readCloser{r, func() error {
		cancel()
		r.Close()
		<-done
		return nil
	}}
}
