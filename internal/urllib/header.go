package urllib

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/drover/drover/internal/format/charset"
)

// A Header holds header lines under their names in lower case. The values are the bytes on the wire.
type Header map[string][]string

// Get returns the first value of a name in lower case, or "".
func (h Header) Get(name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Set replaces the values of a name in any case.
func (h Header) Set(name, value string) { h[strings.ToLower(name)] = []string{value} }

// Text reads a header's bytes as Python does, each as one character.
func Text(wire string) string {
	text, _ := charmap.ISO8859_1.NewDecoder().String(wire) // Every byte has a character.
	return text
}

// toWire undoes Text, so that a registered value goes back as it came. Other characters are sent in UTF-8.
func toWire(text string) string {
	if wire, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil {
		return wire
	}
	return text
}

// oneLine makes a server's value fit to be sent back.
var oneLine = strings.NewReplacer("\r", "", "\n", "", "\x00", "").Replace

// Param returns the text of a parameter in a value such as `attachment; filename="a"`, or "".
// The plain form comes before the extended and the continued ones of RFC 2231.
func Param(value, name string) string {
	params := map[string]string{}
	for _, part := range paramText.FindAllString(oneLine(value), -1) {
		key, text, _ := strings.Cut(part, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if _, seen := params[key]; !seen {
			params[key] = unquote(strings.Trim(text, " \t"))
		}
	}
	if text, ok := params[name]; ok {
		return Text(text)
	}
	if text, ok := params[name+"*"]; ok {
		params[name+"*0*"] = text
	}
	return joinSections(params, name)
}

// paramText matches up to a semicolon that is outside quotes.
var paramText = regexp.MustCompile(`(?:\\"|"(?:\\.|[^"])*"?|[^;"])+`)

func unquote(text string) string {
	if len(text) < 2 {
		return text
	}
	switch inner := text[1 : len(text)-1]; text[:1] + text[len(text)-1:] {
	case `""`:
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(inner)
	case "<>":
		return inner
	}
	return text
}

// joinSections returns the text of name*0, name*1 and so on. Those with a last star are escaped.
func joinSections(params map[string]string, name string) string {
	var joined strings.Builder
	var encoding string
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		if text, ok := params[key]; ok {
			joined.WriteString(text)
			continue
		}
		text, ok := params[key+"*"]
		if !ok {
			break
		}
		if parts := strings.SplitN(text, "'", 3); i == 0 && len(parts) == 3 {
			encoding = parts[0]
			text = parts[2]
		}
		joined.WriteString(Unescape(text))
	}
	if set, err := charset.Lookup(encoding); err == nil {
		if text, err := set.Decode([]byte(joined.String()), charset.Strict); err == nil {
			return text
		}
	}
	return Text(joined.String())
}
