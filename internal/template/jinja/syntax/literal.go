package syntax

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

const maxDigits = 4300

var (
	floatPattern = regexp.MustCompile(`^(?i)\d+(_\d+)*((\.\d+(_\d+)*)?e[+-]?\d+(_\d+)*|\.\d+(_\d+)*)`)
	intPattern   = regexp.MustCompile(`^(?i)(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
)

func (l *lexer) number() {
	t := token{kind: number, line: l.line}
	if l.pos == 0 || l.src[l.pos-1] != '.' { // a.0.1 is two indexes
		t.text = floatPattern.FindString(l.rest())
	}
	if t.text != "" {
		t.value, _ = strconv.ParseFloat(strings.ReplaceAll(t.text, "_", ""), 64) // too large is infinite
	} else {
		t.text = intPattern.FindString(l.rest())
		t.value = l.integer(t.text)
	}
	l.tokens = append(l.tokens, t)
	l.pos += len(t.text)
}

func (l *lexer) integer(text string) any {
	if n, err := strconv.ParseInt(text, 0, 0); err == nil {
		return int(n)
	}
	if len(text) > maxDigits {
		fail(l.line, "a number has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(text, 0)
	return n
}

func (l *lexer) quoted(literalBackslashes bool) {
	rest, end := l.rest(), 1
	for ; end < len(rest) && rest[end] != rest[0]; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	if end >= len(rest) {
		fail(l.line, "a string is never closed")
	}
	text := rest[1:end]
	if l.Newline != "" {
		text = strings.ReplaceAll(text, "\n", l.Newline)
	}
	if !literalBackslashes {
		text = l.unescape(text)
	}
	l.emit(quoted, text)
	l.advance(end + 1)
}

func (l *lexer) unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for {
		text, escape, _ := strings.Cut(s, `\`)
		b.WriteString(text)
		if escape == "" {
			return b.String()
		}
		char, n := l.escape(escape)
		b.WriteString(char)
		s = escape[n:]
	}
}

// escape reads what follows a backslash. Python keeps an unknown escape as it is.
func (l *lexer) escape(s string) (char string, n int) {
	if i := strings.IndexByte(`abfnrtv\'"`, s[0]); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], 1
	}
	if i := strings.IndexByte("xuU", s[0]); i >= 0 {
		n = 1 + 2<<i
		code, err := strconv.ParseUint(s[1:min(n, len(s))], 16, 21)
		if err != nil || len(s) < n {
			fail(l.line, `truncated \%c escape`, s[0])
		}
		return string(rune(code)), n
	}
	var code rune
	for ; n < min(3, len(s)) && s[n]&^7 == '0'; n++ {
		code = code*8 + rune(s[n]-'0')
	}
	switch {
	case n > 0:
		return string(code), n
	case s[0] == '\n':
		return "", 1
	case strings.HasPrefix(s, "N{"):
		fail(l.line, `\N{name} is not supported: write the character, or \u and its number`)
	}
	return `\`, 0
}
