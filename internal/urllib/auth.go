package urllib

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/value"
)

// A login is a name and password, and the only server that may ask for them.
type login struct {
	user, password string
	server         URL
}

// loginFor returns the login that waits for a demand. One that is not to wait is added to req.
func (c *Client) loginFor(req *Request) login {
	l := login{c.Username, c.Password, req.URL}
	if l.user == "" {
		user, password, _ := strings.Cut(req.URL.login, ":")
		l.user = Unescape(user)
		l.password = Unescape(password)
	}
	switch {
	case l.user != "" && c.ForceBasicAuth:
		req.Header.Set("Authorization", basic(l.user, l.password))
	case l.user != "":
		return l
	case req.Header.Get("authorization") == "":
		if entry := netrcEntry(c.Netrc, req.URL.Hostname()); entry["login"] != "" {
			req.Header.Set("Authorization", basic(entry["login"], entry["password"]))
			if c.OnLogin != nil {
				c.OnLogin(entry["login"], entry["password"])
			}
		}
	}
	return login{}
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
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

// answer returns the Authorization that meets resp's demand, or "".
func (l login) answer(req Request, resp *Response) string {
	if l.user == "" || !sameServer(l.server, req.URL) {
		return ""
	}
	challenges := resp.Header["www-authenticate"]
	for _, challenge := range challenges {
		if scheme, params, _ := strings.Cut(oneLine(challenge), " "); strings.EqualFold(scheme, "Digest") {
			if signed := l.digest(req, params); signed != "" {
				return signed
			}
		}
	}
	if !offersBasic.MatchString(quotedText.ReplaceAllString(strings.Join(challenges, ","), "")) {
		return ""
	}
	return basic(l.user, l.password)
}

var (
	quotedText  = regexp.MustCompile(`"(?:\\.|[^"])*"`)
	offersBasic = regexp.MustCompile(`(?i)(?:^|,)\s*basic(?:$|[\s,])`)
	authParam   = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]*))`)
)

// digest signs req as RFC 7616 says, or returns "" if it does not know how.
func (l login) digest(req Request, challenge string) string {
	p := map[string]string{}
	for _, m := range authParam.FindAllStringSubmatch(challenge, -1) {
		p[strings.ToLower(m[1])] = m[2] + m[3]
	}
	algorithm := cmp.Or(p["algorithm"], "MD5")
	name := map[string]string{"MD5": "md5", "SHA": "sha1", "SHA-256": "sha256"}[strings.ToUpper(algorithm)]
	if name == "" || p["qop"] == "auth-int" {
		return ""
	}
	hash := func(parts ...string) string { return value.Digest(name, []byte(strings.Join(parts, ":"))) }
	header := fmt.Sprintf(`Digest username="%s", realm="%s", nonce="%s", uri="%s", algorithm=%s`,
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(l.user), p["realm"], p["nonce"], req.URL.Target(), algorithm)
	nonces := p["nonce"]
	if p["qop"] != "" {
		own := rand.Text()
		nonces += ":00000001:" + own + ":auth"
		header += `, qop=auth, nc=00000001, cnonce="` + own + `"`
	}
	if opaque, ok := p["opaque"]; ok {
		header += `, opaque="` + opaque + `"`
	}
	response := hash(hash(l.user, p["realm"], l.password), nonces, hash(req.Method, req.URL.Target()))
	return header + `, response="` + response + `"`
}
