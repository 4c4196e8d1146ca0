package urllib

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// Python's limits on one request's redirects.
const (
	maxPlaces = 10
	maxVisits = 4
)

// A trail is where a request began, and how often it has been redirected to each URL.
type trail struct {
	start  URL
	visits map[string]int
}

// Location returns where a response with a status that redirects leads from resp.URL.
func (resp *Response) Location() (next URL, ok bool) {
	for _, name := range []string{"location", "uri"} {
		if resp.Header[name] != nil {
			next = resp.URL.Join(resp.Header.Get(name))
			next.Path = escape(next.Path)
			next.query = escape(next.query)
			next.fragment = escape(next.fragment)
			if next.Path == "" && next.Host != "" {
				next.Path = "/"
			}
			return next, true
		}
	}
	return URL{}, false
}

// follows reports whether the policy follows a response of this status to a request of this method.
func (c *Client) follows(method string, status int) bool {
	moved := status == http.StatusMovedPermanently || status == http.StatusFound || status == http.StatusSeeOther
	switch {
	case !moved && !repeatsRequest(status), c.Redirects == "none":
		return false
	case method == http.MethodGet, method == http.MethodHead:
		return true
	case c.Redirects == "urllib2":
		return method == http.MethodPost && moved
	}
	return c.Redirects == "all"
}

func repeatsRequest(status int) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// redirect returns the request that follows resp, if one does. If one should but cannot, it adds why to resp.Reason.
func (c *Client) redirect(req Request, resp *Response, t trail) (next Request, follow bool) {
	to, ok := resp.Location()
	switch {
	case !ok || !c.follows(req.Method, resp.Status):
		return next, false
	case to.Scheme != "http" && to.Scheme != "https":
		resp.Reason += fmt.Sprintf(" - Redirection to a URL of type %q is not allowed", to.Scheme)
		return next, false
	case len(t.visits) >= maxPlaces || t.visits[to.String()] >= maxVisits:
		resp.Reason += " - The redirects would lead to an infinite loop"
		return next, false
	}
	t.visits[to.String()]++

	next = req
	next.URL = to
	next.Header = maps.Clone(req.Header)
	dropped := append([]string{}, c.Unredirected...)
	if !repeatsRequest(resp.Status) {
		next.Body = nil
		next.Size = 0
		dropped = append(dropped, "content-type", "content-length")
		if req.Method == http.MethodPost || req.Method != http.MethodHead && resp.Status != http.StatusMovedPermanently {
			next.Method = http.MethodGet
		}
	}
	if !sameServer(t.start, to) {
		dropped = append(dropped, "authorization", "host")
	}
	if !within(to.Hostname(), t.start.Hostname()) {
		dropped = append(dropped, "cookie", "proxy-authorization")
	}
	for _, name := range dropped {
		delete(next.Header, strings.ToLower(name))
	}
	return next, true
}

// sameServer reports whether next leads to the server that was named, and no less securely.
func sameServer(named, next URL) bool {
	if next.Scheme == named.Scheme {
		return next.address() == named.address()
	}
	return next.Scheme == "https" && strings.EqualFold(next.Host, named.Host)
}
