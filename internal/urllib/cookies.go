package urllib

import (
	"cmp"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Cookie is one that a server has set. Name and Value are the bytes that it sent, with any quotes.
type Cookie struct {
	Name, Value string
	// Bare reports a name that came without "=".
	Bare bool

	domain, path string
	secure       bool
	// order is when its domain, its path there, and its name there were first seen.
	order [3]int
}

// A jar holds the cookies of one task. The zero jar is empty.
type jar struct {
	// Both are keyed by domain, path and name. seen also has the keys with only the first one or two.
	cookies map[[3]string]Cookie
	seen    map[[3]string]int
}

func (j *jar) all() []Cookie {
	return slices.SortedFunc(maps.Values(j.cookies), func(a, b Cookie) int { return slices.Compare(a.order[:], b.order[:]) })
}

// learn takes the cookies of resp. As in Python, those that it removes go before those that it sets.
func (j *jar) learn(resp *Response) {
	if j.cookies == nil {
		j.cookies = map[[3]string]Cookie{}
		j.seen = map[[3]string]int{}
	}
	var fresh []Cookie
	from := originOf(resp.URL)
	for _, line := range resp.Header["set-cookie"] {
		switch c, expired, ok := parseCookie(oneLine(line), from); {
		case ok && expired:
			delete(j.cookies, [3]string{c.domain, c.path, c.Name})
		case ok:
			fresh = append(fresh, c)
		}
	}
	for _, c := range fresh {
		key := [3]string{c.domain, c.path, c.Name}
		for i, level := range [][3]string{{c.domain}, {c.domain, c.path}, key} {
			if j.seen[level] == 0 {
				j.seen[level] = len(j.seen) + 1
			}
			c.order[i] = j.seen[level]
		}
		j.cookies[key] = c
	}
}

// headerFor returns the value of the Cookie header for u, or "".
func (j *jar) headerFor(u URL) string {
	cookies := j.all()
	slices.SortStableFunc(cookies, func(a, b Cookie) int { return len(b.path) - len(a.path) })
	host := u.Hostname()
	path := escape(u.Path) + "/"
	var pairs []string
	for _, c := range cookies {
		rest, below := strings.CutPrefix(path, strings.TrimSuffix(c.path, "/"))
		switch {
		case !within(host, c.domain), c.secure && u.Scheme != "https":
		case !below, !strings.HasPrefix(rest, "/"):
		case c.Bare:
			pairs = append(pairs, c.Name)
		default:
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// within reports whether host is domain, or a name below it. No name is below one such as "com".
func within(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain) && strings.Contains(domain, ".") && net.ParseIP(host) == nil
}

// An origin is where a response's cookies come from. folder is the path of those that name none.
type origin struct{ host, port, folder string }

func originOf(u URL) origin {
	folder := u.Path[:max(strings.LastIndexByte(u.Path, '/'), 0)]
	return origin{host: u.Hostname(), port: u.port(), folder: escape(cmp.Or(folder, "/"))}
}

// parseCookie reads a Set-Cookie line. It is not ok if its origin may not set it.
func parseCookie(line string, from origin) (c Cookie, expired, ok bool) {
	first, rest, _ := strings.Cut(line, ";")
	name, text, hasValue := strings.Cut(first, "=")
	attrs := map[string]string{}
	for attr := range strings.SplitSeq(rest, ";") {
		key, text, _ := strings.Cut(attr, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if _, seen := attrs[key]; !seen {
			attrs[key] = strings.TrimSpace(text)
		}
	}

	c = Cookie{
		Name: strings.Trim(name, " \t"), Value: strings.Trim(text, " \t"), Bare: !hasValue,
		domain: from.host, path: cmp.Or(escape(attrs["path"]), from.folder),
	}
	_, c.secure = attrs["secure"]
	if domain, given := attrs["domain"]; given {
		c.domain = strings.ToLower(strings.TrimPrefix(domain, "."))
	}
	ports := strings.FieldsFunc(attrs["port"], func(r rune) bool { return r < '0' || r > '9' })
	ok = c.Name != "" && within(from.host, c.domain) && (len(ports) == 0 || slices.Contains(ports, from.port))
	if age, given := attrs["max-age"]; given {
		seconds, err := strconv.ParseFloat(age, 64)
		return c, seconds <= 0, ok && err == nil
	}
	return c, isPast(attrs["expires"]), ok
}

var cookieDate = regexp.MustCompile(`(\d\d?)[ /-]+([A-Za-z]{3})[ /-]+(\d{4}|\d\d)\b(?:[ :]+(\d\d?):(\d\d)(?::(\d\d))?)?`)

// isPast reports whether text is a date, in any of the forms that servers write, that has gone by.
func isPast(text string) bool {
	m := cookieDate.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	layout := "2 Jan 2006 15 4 5"
	if len(m[3]) == 2 {
		layout = "2 Jan 06 15 4 5"
	}
	for i := range m {
		m[i] = cmp.Or(m[i], "0")
	}
	date, err := time.Parse(layout, strings.Join(m[1:], " "))
	return err == nil && !date.After(time.Now())
}
