package jinja

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func webFilters() table {
	escape := def("", func(c *call) any { return c.asMarkup(c.escaped(c.self)) })
	return table{
		"escape": escape, "e": escape,
		"forceescape": def("", func(c *call) any { return c.asMarkup(escapeHTML(str(c.self))) }),
		"safe":        def("", func(c *call) any { return c.asMarkup(str(c.self)) }),
		"striptags":   onText(stripTags),
		"xmlattr":     def("autospace?", xmlAttributes),
		"urlize":      def("trim_url_limit? nofollow? target? rel? extra_schemes?", urlize),
		"urlencode":   onValue(urlEncode),
		"urldecode":   onValue(urlDecode),
		"urlsplit":    def("query?", urlSplitFilter),
	}
}

func escapeHTML(s string) string { return html.EscapeString(s) }

var htmlTag = regexp.MustCompile(`(?s)<!--.*?-->|<.*?>`)

func stripTags(s string) string {
	return html.UnescapeString(strings.Join(strings.Fields(htmlTag.ReplaceAllString(s, "")), " "))
}

func xmlAttributes(c *call) any {
	var parts []string
	for key, v := range asDict(c.self).all().All() {
		if strings.ContainsAny(asString(key), " \t\n\r\f\v/>=") {
			failf("invalid character in the attribute name %s", repr(key))
		}
		if v != nil && !isUndefined(v) {
			parts = append(parts, c.made(c.escaped(key)+`="`+c.escaped(v)+`"`).(string))
		}
	}
	return choose(len(parts) > 0 && c.flag("autospace", true), " ", "") + join(parts, " ")
}

var (
	nonSpace     = regexp.MustCompile(`\S+`)
	linkParts    = regexp.MustCompile(`^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$`)
	emailAddress = regexp.MustCompile(`^(?:mailto:)?([^\s:@]+@\w[\w.-]*\.\w+)$`)
	webAddress   = regexp.MustCompile(`(?i)^(?:(?:https?://|www\.)(?:[\w%-]+\.)*[a-z]{2,63}|` +
		`(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)|https?://(?:[\d.]{7,15}|\[[\da-f:]+\]))(?::\d{1,5})?(?:[/?#]\S*)?$`)
)

func urlize(c *call) any {
	rel := strings.Fields(c.string("rel", "") + " noopener" + choose(c.flag("nofollow", false), " nofollow", ""))
	slices.Sort(rel)
	attributes := ` rel="` + escapeHTML(strings.Join(slices.Compact(rel), " ")) + `"`
	if target := c.string("target", ""); target != "" {
		attributes += ` target="` + escapeHTML(target) + `"`
	}
	return nonSpace.ReplaceAllStringFunc(c.escaped(c.self), func(word string) string {
		c.spend(1 + len(attributes)>>2)
		m := linkParts.FindStringSubmatch(word)
		for strings.HasPrefix(m[3], ")") && strings.Count(m[2], "(") > strings.Count(m[2], ")") {
			m[2], m[3] = m[2]+")", m[3][1:]
		}
		return m[1] + link(c, m[2], attributes) + m[3]
	})
}

func link(c *call, word, attributes string) string {
	if webAddress.MatchString(word) {
		label := word
		if limit := c.int("trim_url_limit", len(word)); length(word) > limit {
			label = substring(word, 0, limit) + "..."
		}
		scheme := choose(strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://"), "", "https://")
		return `<a href="` + scheme + word + `"` + attributes + ">" + label + "</a>"
	}
	if m := emailAddress.FindStringSubmatch(word); m != nil {
		return `<a href="mailto:` + m[1] + `">` + m[1] + "</a>"
	}
	for _, scheme := range items(choose[any](c.arg("extra_schemes") == nil, tuple{}, c.arg("extra_schemes"))) {
		if word != asString(scheme) && strings.HasPrefix(word, asString(scheme)) {
			return `<a href="` + word + `"` + attributes + ">" + word + "</a>"
		}
	}
	return word
}

func urlEncode(v any) string {
	if !isContainer(v) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(text(v)))
	}
	pairs := items(v)
	if d, ok := v.(*dict); ok {
		pairs = d.pairs()
	}
	return join(texts(pairs, func(pair any) string {
		if length(pair) != 2 {
			failf("each member must be a name and a value")
		}
		return url.QueryEscape(text(items(pair)[0])) + "=" + url.QueryEscape(text(items(pair)[1]))
	}), "&")
}

var percentEscape = regexp.MustCompile(`%[0-9a-fA-F]{2}|\+`)

func urlDecode(v any) string {
	unescaped := percentEscape.ReplaceAllStringFunc(asString(v), func(escape string) string {
		return must(url.QueryUnescape(escape))
	})
	return decodeText([]byte(unescaped), "utf-8", "replace")
}

// urlParts takes any text apart, as Python's urlsplit does; net/url refuses too much.
var urlParts = regexp.MustCompile(`(?s)^(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)

var authorityParts = regexp.MustCompile(`(?s)^(([^:]*)(:.*)?@)?(?:\[([^\]]*)\]|([^:]*))(?::(.*))?$`)

// matchURL returns the groups of urlParts. As in a browser, leading blanks and all tabs and line ends are dropped.
func matchURL(s string) []string {
	s = strings.TrimLeftFunc(s, func(r rune) bool { return r <= ' ' })
	return urlParts.FindStringSubmatch(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(s))
}

func splitURL(s string) *dict {
	m := matchURL(s)
	a := authorityParts.FindStringSubmatch(m[2])
	var port any
	if a[6] != "" {
		n, err := strconv.ParseUint(a[6], 10, 16)
		if err != nil {
			// In user:pass/word@host, what stands where a port would is part of the password.
			failf("the port is not a number from 0 to 65535")
		}
		port = int(n)
	}
	host := lower(a[4] + a[5])
	return entry("fragment", m[5], "hostname", choose[any](host == "", nil, host), "netloc", m[2],
		"password", choose[any](a[3] == "", nil, strings.TrimPrefix(a[3], ":")), "path", m[3], "port", port,
		"query", m[4], "scheme", lower(m[1]), "username", choose[any](a[1] == "", nil, a[2]))
}

func urlSplitFilter(c *call) any {
	parts, name := splitURL(asString(c.self)), c.string("query", "")
	part, ok := parts.get(name)
	if name != "" && !ok {
		failf("unknown URL component: %s", name)
	}
	return choose[any](ok, part, parts)
}
