package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/value"
)

// A login is a name and password, and the only server that may ask for them.
type login struct {
	user, password string
	server         *url.URL
}

// loginFor takes any login out of req's URL, and adds the header if it is not to wait for a demand.
func (c *Client) loginFor(req *http.Request) login {
	l := login{c.Username, c.Password, req.URL}
	if l.user == "" && req.URL.User != nil {
		l.user = req.URL.User.Username()
		l.password, _ = req.URL.User.Password()
	}
	req.URL.User = nil
	switch {
	case l.user != "" && c.ForceBasicAuth:
		req.SetBasicAuth(l.user, l.password)
	case l.user != "":
		return l
	case !c.NoNetrc && req.Header.Get("Authorization") == "":
		if entry := netrcEntry(c.site.netrc, req.URL.Hostname()); entry["login"] != "" {
			req.SetBasicAuth(entry["login"], entry["password"])
			if c.OnLogin != nil {
				c.OnLogin(entry["login"], entry["password"])
			}
		}
	}
	return login{}
}

var netrcToken = regexp.MustCompile(`(?m)^[ \t]*#.*|"[^"]*"|\S+`)

// netrcEntry returns what a .netrc says of host, or else its default.
func netrcEntry(text, host string) map[string]string {
	var tokens []string
	for _, token := range netrcToken.FindAllString(text, -1) {
		if !strings.HasPrefix(strings.TrimSpace(token), "#") {
			tokens = append(tokens, strings.Trim(token, `"`))
		}
	}
	entries := map[string]map[string]string{}
	entry := map[string]string{}
	for i := 0; i < len(tokens); i++ {
		switch key := tokens[i]; {
		case key == "default":
			entry = map[string]string{}
			entries[""] = entry
		case i+1 == len(tokens):
		case key == "machine":
			entry = map[string]string{}
			i = i + 1
			entries[tokens[i]] = entry
		case key == "login", key == "password", key == "account":
			i++
			entry[key] = tokens[i]
		}
	}
	if entry, ok := entries[host]; ok {
		return entry
	}
	return entries[""]
}

// answer returns the request that meets resp's demand, or nil.
func (l login) answer(resp *http.Response) *http.Request {
	asked := resp.Request
	if l.user == "" || !sameServer(l.server, asked.URL) {
		return nil
	}
	req := asked.Clone(asked.Context())
	req.Header.Del("Cookie") // The jar adds them again.
	for _, challenge := range resp.Header.Values("Www-Authenticate") {
		if scheme, params, _ := strings.Cut(challenge, " "); strings.EqualFold(scheme, "Digest") && l.digest(req, params) {
			return req
		}
	}
	if !strings.Contains(strings.ToLower(strings.Join(resp.Header.Values("Www-Authenticate"), ",")), "basic") {
		return nil
	}
	req.SetBasicAuth(l.user, l.password)
	return req
}

// sameServer reports whether next leads to the server that was named, and no less securely.
func sameServer(named, next *url.URL) bool {
	return next.Host == named.Host && (next.Scheme == named.Scheme || next.Scheme == "https")
}

var authParam = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]*))`)

// digest signs req as RFC 7616 says, and reports whether it knew how.
func (l login) digest(req *http.Request, challenge string) bool {
	p := map[string]string{}
	for _, m := range authParam.FindAllStringSubmatch(challenge, -1) {
		p[strings.ToLower(m[1])] = m[2] + m[3]
	}
	algorithm := cmp.Or(p["algorithm"], "MD5")
	name := map[string]string{"MD5": "md5", "SHA-256": "sha256"}[strings.ToUpper(algorithm)]
	if name == "" || p["qop"] == "auth-int" {
		return false
	}
	hash := func(parts ...string) string { return value.Digest(name, []byte(strings.Join(parts, ":"))) }
	header := fmt.Sprintf(`Digest username="%s", realm="%s", nonce="%s", uri="%s", algorithm=%s`,
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(l.user), p["realm"], p["nonce"], req.URL.RequestURI(), algorithm)
	nonces := p["nonce"]
	if p["qop"] != "" {
		own := rand.Text()
		nonces += ":00000001:" + own + ":auth"
		header += `, qop=auth, nc=00000001, cnonce="` + own + `"`
	}
	if opaque, ok := p["opaque"]; ok {
		header += `, opaque="` + opaque + `"`
	}
	response := hash(hash(l.user, p["realm"], l.password), nonces, hash(req.Method, req.URL.RequestURI()))
	req.Header.Set("Authorization", header+`, response="`+response+`"`)
	return true
}
