// Package urllib speaks HTTP as Ansible does through Python's urllib. A URL is sent as it
// was written, and a reply is read however loosely it is formed. net/http refuses or changes
// both, and finds some of that out only when the request has gone.
//
// A [Client] follows redirects, keeps cookies, chooses proxies and answers demands for a
// password. It leaves each single exchange to a function, such as that of [Direct].
package urllib

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
)

// Options hold for all of a Client's requests.
type Options struct {
	Username, Password string
	// ForceBasicAuth sends the password without waiting to be asked.
	ForceBasicAuth bool
	// KeepEncoded leaves a gzip response as it came.
	KeepEncoded bool
	// Redirects is "all", "none", "safe" (after GET and HEAD) or "urllib2" (and after POST, as a GET).
	Redirects string
	// Header has text, and wins over a request's own.
	Header map[string]string
	// Unredirected names headers that are not sent after a redirect.
	Unredirected []string
	// OnLogin, if not nil, is told of a login that is taken from Netrc.
	OnLogin func(user, password string)
}

// A Client serves one task, one request at a time.
type Client struct {
	Options
	Proxies Proxies
	// Netrc is the content of a .netrc file.
	Netrc string
	// Exchange sends one request, for an http, https or file URL.
	Exchange func(ctx context.Context, req *Request) (*Response, error)

	jar jar
}

// Cookies returns all that servers have set so far.
func (c *Client) Cookies() []Cookie { return c.jar.all() }

// Do sends req, follows redirects and answers a demand for a password. The caller closes the body.
func (c *Client) Do(ctx context.Context, req Request) (*Response, error) {
	switch req.URL.Scheme {
	case "http", "https", "file":
	case "ftp":
		return nil, &UnableError{Option: "url", Err: errors.New("FTP is not implemented")}
	default:
		return nil, &NetworkError{Err: fmt.Errorf("unknown url type: %q", req.URL.Scheme)}
	}
	header := Header{"accept-encoding": {"identity"}}
	maps.Copy(header, req.Header)
	for name, text := range c.Header {
		header.Set(name, toWire(text))
	}
	req.Header = header
	login := c.loginFor(&req)

	trail := trail{start: req.URL, visits: map[string]int{}}
	for {
		resp, err := c.sendWithLogin(ctx, req, login)
		if err != nil {
			return nil, err
		}
		next, follow := c.redirect(req, resp, trail)
		if !follow {
			resp.Redirected = resp.URL.String() != trail.start.String()
			return c.decode(resp)
		}
		resp.Body.Close()
		req = next
	}
}

func (c *Client) sendWithLogin(ctx context.Context, req Request, l login) (*Response, error) {
	resp, err := c.send(ctx, req)
	if err != nil || resp.Status != http.StatusUnauthorized {
		return resp, err
	}
	answer := l.answer(req, resp)
	if answer == "" {
		return resp, nil
	}
	resp.Body.Close()
	req.Header = maps.Clone(req.Header)
	req.Header.Set("Authorization", answer)
	return c.send(ctx, req)
}

// send makes one exchange.
func (c *Client) send(ctx context.Context, req Request) (resp *Response, err error) {
	if req.URL.Scheme == "file" {
		return c.Exchange(ctx, &req)
	}
	if cookies := c.jar.headerFor(req.URL); cookies != "" && req.Header["cookie"] == nil {
		req.Header = maps.Clone(req.Header)
		req.Header.Set("Cookie", cookies)
	}
	if err := cmp.Or(req.URL.Check(), req.check()); err != nil {
		return nil, err
	}
	if req.Proxy, err = c.Proxies.choose(req.URL); err != nil {
		return nil, err
	}
	resp, err = c.Exchange(ctx, &req)
	if errors.Is(err, ErrPlainProxy) {
		// Python asks for a tunnel in plain HTTP whatever the scheme, so many
		// hosts have an https_proxy that says "https://" of a proxy without TLS.
		plain := *req.Proxy
		plain.Scheme = "http"
		req.Proxy = &plain
		resp, err = c.Exchange(ctx, &req)
	}
	if err == nil {
		c.jar.learn(resp)
	}
	return resp, err
}

func (c *Client) decode(resp *Response) (*Response, error) {
	if c.KeepEncoded || !strings.EqualFold(strings.TrimSpace(resp.Header.Get("content-encoding")), "gzip") {
		return resp, nil
	}
	plain, err := gzip.NewReader(resp.Body)
	switch {
	case err == io.EOF: //nolint:errorlint // There is no body. A failure that wraps io.EOF is something else.
		return resp, nil
	case err != nil:
		resp.Body.Close()
		return nil, fmt.Errorf("decompressing the response: %w", err)
	}
	resp.Body = ReadCloser(plain, resp.Body.Close)
	return resp, nil
}
