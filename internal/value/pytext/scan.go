package pytext

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// MaxDigits is the longest integer that is read from text, as in Python.
const MaxDigits = 4300

var (
	floatPattern = regexp.MustCompile(`^(?i)\d+(_\d+)*((\.\d+(_\d+)*)?e[+-]?\d+(_\d+)*|\.\d+(_\d+)*)`)
	intPattern   = regexp.MustCompile(`^(?i)(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
)

// ScanNumber reads the number without a sign that s starts with, and returns its length too.
// Unless floats is set, it stops before a point or an exponent.
func ScanNumber(s string, floats bool) (number any, n int, err error) {
	if floats {
		if text := floatPattern.FindString(s); text != "" {
			f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // too large is infinite
			return f, len(text), nil
		}
	}
	text := intPattern.FindString(s)
	if small, err := strconv.ParseInt(text, 0, 0); err == nil {
		return int(small), len(text), nil
	}
	if len(text) > MaxDigits {
		return nil, 0, fmt.Errorf("a number has more than %d digits", MaxDigits)
	}
	large, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, 0, errors.New("expected a number")
	}
	return large, len(text), nil
}

// QuotedBody returns what stands between the quote that s starts with and the one that closes it.
func QuotedBody(s string) (body string, closed bool) {
	for end := 1; end < len(s); end++ {
		switch s[end] {
		case s[0]:
			return s[1:end], true
		case '\\':
			end++
		}
	}
	return "", false
}

// Unescape replaces the backslash escapes in the body of a string literal.
func Unescape(s string) (string, error) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	var b strings.Builder
	for {
		text, rest, _ := strings.Cut(s, `\`)
		b.WriteString(text)
		if rest == "" {
			return b.String(), nil
		}
		char, n, err := escape(rest)
		if err != nil {
			return "", err
		}
		b.WriteString(char)
		s = rest[n:]
	}
}

// escape reads what follows a backslash. Python keeps an unknown escape as it is.
func escape(s string) (char string, n int, err error) {
	if i := strings.IndexByte(`abfnrtv\'"`, s[0]); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], 1, nil
	}
	if i := strings.IndexByte("xuU", s[0]); i >= 0 {
		n = 1 + 2<<i // the letter, then two, four or eight digits
		code, err := strconv.ParseUint(s[1:min(n, len(s))], 16, 21)
		if err != nil || len(s) < n {
			return "", 0, fmt.Errorf(`truncated \%c escape`, s[0])
		}
		return string(rune(code)), n, nil
	}
	var octal rune
	for ; n < min(3, len(s)) && '0' <= s[n] && s[n] <= '7'; n++ {
		octal = octal*8 + rune(s[n]-'0')
	}
	switch {
	case n > 0:
		return string(octal), n, nil
	case s[0] == '\n':
		return "", 1, nil
	case strings.HasPrefix(s, "N{"):
		return "", 0, errors.New(`\N{name} is not supported: write the character, or \u and its number`)
	}
	return `\`, 0, nil
}
