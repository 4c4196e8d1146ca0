package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxGrowth bounds how much longer than its input a substitution's result may be.
const maxGrowth = 64 << 20

// Sub replaces the first count matches in s, or all if count is 0, and returns
// how many it replaced. In repl, \1 and \g<name> stand for groups, and \n and
// its like for characters.
func (re *Regexp) Sub(repl, s string, count int) (result string, n int, err error) {
	parts, err := re.parseReplacement(repl)
	if err != nil || count < 0 {
		return s, 0, err
	}
	var b strings.Builder
	last, fits := 0, true
	err = re.scan(anywhere, s, func(m *Match) bool {
		start, end := m.Span(0)
		b.WriteString(s[last:start])
		fits = m.expand(&b, parts)
		last = end
		n++
		return n != count && fits
	})
	if err == nil && !fits {
		err = errTooLong
	}
	if err != nil {
		return s, 0, err
	}
	return b.String() + s[last:], n, nil
}

var errTooLong = fmt.Errorf("the replacement adds more than the limit of %d MiB", maxGrowth>>20)

// Expand returns repl with this match's groups filled in, as Sub does.
func (m *Match) Expand(repl string) (string, error) {
	parts, err := m.re.parseReplacement(repl)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	if !m.expand(&b, parts) {
		return "", errTooLong
	}
	return b.String(), nil
}

func (m *Match) expand(b *strings.Builder, parts []part) (fits bool) {
	for _, p := range parts {
		text, _ := m.Group(p.group)
		b.WriteString(p.text)
		b.WriteString(text)
		if b.Len() > len(m.text)+maxGrowth {
			return false
		}
	}
	return true
}

// A part of a replacement is literal text, or a group if group is not -1.
type part struct {
	text  string
	group int
}

func (re *Regexp) parseReplacement(repl string) ([]part, error) {
	var parts []part
	for rest := repl; ; {
		text, escape, found := strings.Cut(rest, `\`)
		parts = append(parts, part{text, -1})
		if !found {
			return parts, nil
		}
		p, n, err := re.parseEscape(escape)
		if err == nil && p.group > re.groups {
			err = fmt.Errorf("invalid group reference %d", p.group)
		}
		if err != nil {
			return nil, fmt.Errorf("bad replacement %q: %w", repl, err)
		}
		parts, rest = append(parts, p), escape[n:]
	}
}

// parseEscape reads what follows a backslash, and returns how many bytes it took.
func (re *Regexp) parseEscape(s string) (part, int, error) {
	if s == "" {
		return part{}, 0, errors.New("bad escape (end of pattern)")
	}
	c := s[0]
	if i := strings.IndexByte(`abfnrtv\`, c); i >= 0 {
		return part{"\a\b\f\n\r\t\v\\"[i : i+1], -1}, 1, nil
	}
	switch {
	case c == 'g':
		return re.parseNamedGroup(s)
	case isDigit(rune(c)):
		value, n, octal := digitEscape(s)
		if octal {
			return part{string(rune(value)), -1}, n, nil
		}
		return part{"", value}, n, nil
	case isLetter(rune(c)):
		return part{}, 0, fmt.Errorf(`bad escape \%c`, c)
	}
	return part{`\`, -1}, 0, nil
}

func (re *Regexp) parseNamedGroup(s string) (part, int, error) {
	end := strings.IndexByte(s, '>')
	if !strings.HasPrefix(s, "g<") || end < 0 {
		return part{}, 0, errors.New(`\g needs a group name between < and >`)
	}
	group, err := strconv.Atoi(s[2:end])
	if err != nil {
		group = re.GroupIndex(s[2:end])
	}
	if group < 0 {
		return part{}, 0, fmt.Errorf("unknown group name '%s'", s[2:end])
	}
	return part{"", group}, end + 1, nil
}

// digitEscape reads the digits after a backslash: a character in octal if they
// start with 0 or are three, and otherwise the number of a group.
func digitEscape(s string) (value, n int, octal bool) {
	for n < min(3, len(s)) && '0' <= s[n] && s[n] <= '7' {
		value = value*8 + int(s[n]-'0')
		n++
	}
	if s[0] == '0' || n == 3 {
		return value, n, true
	}
	if len(s) > 1 && isDigit(rune(s[1])) {
		return int(s[0]-'0')*10 + int(s[1]-'0'), 2, false
	}
	return int(s[0] - '0'), 1, false
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }
