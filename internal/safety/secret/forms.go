package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// formsOf lists the ways in which a secret may show. None is empty.
func formsOf(text string) []string {
	// Output loses its last line end, and is split into lines.
	trimmed := strings.TrimSpace(text)
	if len(trimmed) < minLength && !strings.ContainsFunc(trimmed, isAlphanumeric) {
		return nil // a marker, such as the ! or * that stands for no password
	}
	forms := []string{trimmed}
	for line := range strings.Lines(trimmed) {
		// A shorter line, such as a brace, tells nothing and is everywhere.
		if line = strings.TrimSpace(line); len(line) >= 2*minLength {
			forms = append(forms, line)
		}
	}
	forms = append(forms, inBase64(text)...)
	if strings.ContainsFunc(trimmed, func(r rune) bool { return r > unicode.MaxASCII || !isAlphanumeric(r) }) {
		forms = slices.Concat(forms, quotedTwice(trimmed), inURLs(trimmed), []string{asLatin1(trimmed)})
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// quotedTwice returns text quoted once and twice, as when an error quotes a
// command line, or a JSON document is a string in another.
func quotedTwice(text string) []string {
	once := quoted(text)
	forms := slices.Clone(once)
	for _, form := range once {
		forms = append(forms, quoted(form)...)
	}
	return forms
}

// quoted returns text as it is between the quotes of Go, JSON, Python, a shell, YAML and HTML. No form comes twice.
func quoted(text string) []string {
	inner := func(s string) string { return s[1 : len(s)-1] }
	inJSON, _ := json.Marshal(text) // a string always encodes
	inGo := inner(strconv.Quote(text))
	inPython := strings.ReplaceAll(inGo, `\"`, `"`)
	inBytes := escapeBytes(inPython)
	forms := []string{
		inGo, inner(string(inJSON)), asciiJSON(inGo), strings.ReplaceAll(asciiJSON(inGo), "/", `\/`),
		inPython, strings.ReplaceAll(inPython, "'", `\'`), inBytes, strings.ReplaceAll(inBytes, "'", `\'`),
		strings.ReplaceAll(text, "'", `'\''`), strings.ReplaceAll(text, "'", `'"'"'`),
		strings.ReplaceAll(text, "'", "''"), html.EscapeString(text),
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// escapeBytes escapes each byte that is not ASCII, as Python's repr of bytes does.
func escapeBytes(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b > unicode.MaxASCII {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// asciiJSON escapes all that is not ASCII, as Python's and PHP's JSON encoders do.
func asciiJSON(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&out, `\u%04x`, unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return out.String()
}

// asLatin1 returns text as Python reads it from an HTTP header: one character for each byte.
func asLatin1(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		out.WriteRune(rune(b))
	}
	return out.String()
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// inURLs returns text as the parts of a URL spell it. Encoders differ in what they leave alone.
func inURLs(text string) []string {
	strict := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	forms := []string{
		strict, url.QueryEscape(text), url.PathEscape(text), url.UserPassword("", text).String()[1:],
		strings.ReplaceAll(strict, "%2F", "/"),
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(strict),
	}
	for _, form := range slices.Clone(forms) {
		forms = append(forms, percentEscape.ReplaceAllStringFunc(form, strings.ToLower))
	}
	return forms
}

var urlAlphabet = strings.NewReplacer("+", "-", "/", "_")

// inBase64 returns text in base64, and what it becomes within longer base64, where
// it may start at any of three offsets.
func inBase64(text string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(text))}
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), text...))
		// The characters at either end also depend on the neighbouring bytes.
		first := (offset*8 + 5) / 6
		end := (offset + len(text)) * 8 / 6
		forms = append(forms, encoded[first:end])
	}
	// openssl and base64 break their output into lines, which results also list one by one.
	whole := forms[1]
	for _, width := range [...]int{64, 76} {
		for start := 0; start < len(whole); start += width {
			forms = append(forms, whole[start:min(start+width, len(whole))])
		}
	}
	for _, form := range forms {
		forms = append(forms, urlAlphabet.Replace(form))
	}
	// Short ones would turn up by chance.
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < 2*minLength })
}

// AddLogin adds a password, and the token that HTTP's Basic authentication makes of it.
func (s *Set) AddLogin(user, password string) {
	if password != "" {
		s.Add(password, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
}

// AddHeader adds the credentials in a request's header, if it is one that has any.
func (s *Set) AddHeader(name, text string) {
	if strings.EqualFold(name, "Authorization") || strings.EqualFold(name, "Proxy-Authorization") {
		s.Add(text[strings.IndexByte(text, ' ')+1:]) // after any scheme
	}
}

// AddURL adds the password in a URL, if it has one.
func (s *Set) AddURL(address string) {
	_, rest, _ := strings.Cut(address, "://")
	// A URL whose host does not parse may have a slash in its password, and errors quote it.
	authority := strings.TrimSpace(rest[:strings.IndexAny(rest+"/", "/?#")])
	if _, err := url.Parse("//" + authority[strings.LastIndexByte(authority, '@')+1:]); err == nil {
		rest = authority
	}
	end := strings.LastIndexByte(rest, '@')
	if end < 0 {
		return
	}
	user, password, _ := strings.Cut(rest[:end], ":")
	s.Add(password)
	s.AddLogin(unescaped(user), unescaped(password))
}

var anyEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescaped leaves a percent sign that escapes nothing, as the request does.
func unescaped(text string) string {
	return anyEscape.ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape(escape) // The pattern has checked it.
		return plain
	})
}
