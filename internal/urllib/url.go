package urllib

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// A URL is an address as it was written, in parts. Nothing in it is decoded or tidied.
type URL struct {
	// Scheme is in lower case.
	Scheme string
	// Host includes any port.
	Host string
	Path string
	// query and fragment include the "?" and the "#", if those were written.
	query, fragment string
	login           string
	// hasHost reports that "//" was written.
	hasHost bool
}

var urlParts = regexp.MustCompile(`(?s)^(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$`)

// Split takes any text apart as a URL, which may be relative.
func Split(text string) URL {
	m := urlParts.FindStringSubmatch(text)
	u := URL{
		Scheme: strings.ToLower(m[1]), Host: strings.TrimPrefix(m[2], "//"), hasHost: m[2] != "",
		Path: m[3], query: m[4], fragment: m[5],
	}
	if at := strings.LastIndexByte(u.Host, '@'); at >= 0 {
		u.login = u.Host[:at]
		u.Host = u.Host[at+1:]
	}
	return u
}

// String returns u without its login.
func (u URL) String() string {
	var start string
	if u.Scheme != "" {
		start = u.Scheme + ":"
	}
	if u.hasHost {
		start += "//" + u.Host
	}
	return start + u.Path + u.query + u.fragment
}

// HasLogin reports whether u holds a user or a password.
func (u URL) HasLogin() bool { return u.login != "" }

// Public returns u without the parts where passwords and tokens are put.
func (u URL) Public() string { return u.Scheme + "://" + u.Host + u.Path }

// Target returns the path and the query as they are sent. Only what cannot stand in a request line is escaped.
func (u URL) Target() string { return escape(cmp.Or(u.Path, "/") + u.query) }

// Absolute returns the whole URL as it is sent to a proxy.
func (u URL) Absolute() string { return u.Scheme + "://" + u.authority() + u.Target() }

// Python encodes names by the rules of 2003, which the transitional ones stand for.
var hostEncoding = idna.New(idna.MapForLookup(), idna.Transitional(true), idna.StrictDomainName(false))

// maxHost is more than the longest name in DNS takes, even with each byte of its UTF-8 escaped.
const maxHost = 4 << 10

// hostAndPort returns the host, decoded and in ASCII with any brackets, and the port if there is one.
func (u URL) hostAndPort() (host, port string) {
	if len(u.Host) > maxHost {
		return u.Host, "" // Encoding takes quadratic time, and Check refuses it.
	}
	host = Unescape(u.Host)
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		port = host[colon+1:]
		host = host[:colon]
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if ascii, err := hostEncoding.ToASCII(host); err == nil {
			host = ascii
		}
	}
	return host, port
}

// authority returns the value of the Host header.
func (u URL) authority() string {
	host, port := u.hostAndPort()
	return strings.TrimSuffix(host+":"+port, ":")
}

// Hostname returns the name or the IP address of the server, in lower case.
func (u URL) Hostname() string {
	host, _ := u.hostAndPort()
	return strings.ToLower(strings.Trim(host, "[]"))
}

func (u URL) port() string {
	_, port := u.hostAndPort()
	if number, err := strconv.Atoi(port); err == nil {
		return strconv.Itoa(number)
	}
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}

// address returns what is dialed.
func (u URL) address() string { return net.JoinHostPort(u.Hostname(), u.port()) }

// validHost leaves out the characters by which another program might read a different host.
var validHost = regexp.MustCompile(`^(\[[[:xdigit:]:.]+(%[\w.-]+)?\]|[\w.~!$&'()*+,;=-]+)$`)

// Check reports why no request can be made for u. The error quotes none of it, since a
// password with a slash in it is taken for a port or a path.
func (u URL) Check() error {
	host, port := u.hostAndPort()
	_, badPort := strconv.ParseUint(cmp.Or(port, "0"), 10, 16)
	switch {
	case host == "":
		return errors.New("no host given")
	case len(u.Host) > maxHost, !validHost.MatchString(host):
		return errors.New("the host in the URL is not valid")
	case badPort != nil:
		return errors.New("the port in the URL is not valid")
	case strings.ContainsFunc(u.Path+u.query, func(r rune) bool { return r < utf8.RuneSelf && unicode.IsControl(r) }):
		return errors.New("URL can't contain control characters")
	}
	return nil
}

// Join returns the URL that a reference such as a Location header leads to from u.
func (u URL) Join(reference string) URL {
	next := Split(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(strings.Trim(reference, " ")))
	if next.query == "?" {
		next.query = ""
	}
	if next.Scheme != "" && next.Scheme != u.Scheme {
		return next
	}
	next.Scheme = u.Scheme
	if next.Host != "" {
		return next
	}
	next.Host = u.Host
	next.hasHost = u.hasHost
	switch {
	case next.Path == "":
		next.Path = u.Path
		next.query = cmp.Or(next.query, u.query)
	case next.Path[0] == '/':
		next.Path = withoutDots(next.Path)
	default:
		folder := u.Path[:strings.LastIndexByte(u.Path, '/')+1]
		next.Path = withoutDots(slashes.ReplaceAllString("/"+folder+next.Path, "/"))
	}
	return next
}

var slashes = regexp.MustCompile(`//+`)

// withoutDots resolves "." and ".." in an absolute path.
func withoutDots(path string) string {
	var kept []string
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}

// escape percent-encodes spaces, control characters and what is not ASCII.
func escape(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c > ' ' && c <= '~' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

var escaped = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// Unescape decodes percent escapes. A percent sign that starts none stays.
func Unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		decoded, _ := hex.DecodeString(code[1:]) // The pattern has checked it.
		return string(decoded)
	})
}
