package urllib

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// Proxies are the values of http_proxy, https_proxy and no_proxy.
type Proxies struct{ HTTP, HTTPS, Except string }

// A Proxy is one to send a request through.
type Proxy struct {
	// Scheme is how it is spoken to: "http", "https", or a kind of SOCKS.
	Scheme string
	// Address is its host and port.
	Address        string
	user, password string
}

// IsSOCKS reports a proxy that only carries connections, and reads no request.
func (p *Proxy) IsSOCKS() bool { return strings.HasPrefix(p.Scheme, "socks") }

// URL returns the proxy with its login, escaped so that any program reads it alike.
func (p *Proxy) URL() string {
	u := url.URL{Scheme: p.Scheme, Host: p.Address}
	if p.user != "" {
		u.User = url.UserPassword(p.user, p.password)
	}
	return u.String()
}

// proxyParts lets the login hold any character, escaped or not.
var proxyParts = regexp.MustCompile(`(?s)^(?:([a-zA-Z][a-zA-Z0-9]*)://)?(?:(.*)@)?([^/]*)`)

// choose returns the proxy through which u is reached, or nil.
func (p Proxies) choose(u URL) (*Proxy, error) {
	text := p.HTTP
	if u.Scheme == "https" {
		text = p.HTTPS
	}
	if text == "" || exempt(p.Except, u) {
		return nil, nil
	}
	m := proxyParts.FindStringSubmatch(strings.TrimSpace(text))
	proxy := &Proxy{Scheme: cmp.Or(strings.ToLower(m[1]), "http")}
	// As in Python, the default port goes by the request.
	at := URL{Scheme: u.Scheme, Host: m[3]}
	if proxy.Scheme == "https" {
		at.Scheme = "https"
	}
	if at.Check() != nil {
		return nil, fmt.Errorf("%s_proxy is not a URL", u.Scheme)
	}
	proxy.Address = at.address()
	if _, port := at.hostAndPort(); port == "" && proxy.IsSOCKS() {
		proxy.Address = strings.TrimSuffix(proxy.Address, at.port()) + "1080"
	}
	if user, password, _ := strings.Cut(m[2], ":"); user != "" && password != "" {
		proxy.user = Unescape(user)
		proxy.password = Unescape(password)
	}
	return proxy, nil
}

// exempt reports whether a no_proxy list names u's host, a domain above it or a network that holds it.
func exempt(list string, u URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname()) // No network holds a name.
	bracketed, _ := u.hostAndPort()
	for entry := range strings.SplitSeq(strings.ToLower(list), ",") {
		entry = strings.TrimLeft(strings.TrimSpace(entry), ".")
		if network, err := netip.ParsePrefix(entry); err == nil && network.Contains(addr) {
			return true
		}
		for _, host := range []string{u.Hostname(), bracketed, u.Host} {
			if entry != "" && strings.HasSuffix("."+strings.ToLower(host), "."+entry) {
				return true
			}
		}
	}
	return list == "*"
}
