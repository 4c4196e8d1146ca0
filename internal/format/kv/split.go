package kv

import (
	"errors"
	"strings"
)

// Split divides s into words as a POSIX shell would, with no expansion. It
// matches Python's shlex.split.
func Split(s string) ([]string, error) { return split(s, false) }

// SplitLine is Split for one line of a file, where an unquoted # starts a comment.
func SplitLine(s string) ([]string, error) { return split(s, true) }

func split(s string, comments bool) ([]string, error) {
	var words []string
	for {
		if s = strings.TrimLeft(s, " \t\r\n"); s == "" || comments && s[0] == '#' {
			return words, nil
		}
		word, rest, err := cutWord(s, comments)
		if err != nil {
			return nil, err
		}
		words, s = append(words, word), rest
	}
}

func cutWord(s string, comments bool) (word, rest string, err error) {
	var b strings.Builder
	var quote byte
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quote != '\'':
			if i++; i == len(s) {
				return "", "", errors.New("No escaped character")
			}
			if quote == '"' && s[i] != '"' && s[i] != '\\' {
				b.WriteByte(c)
			}
			b.WriteByte(s[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (strings.IndexByte(" \t\r\n", c) >= 0 || comments && c == '#'):
			return b.String(), s[i:], nil
		default:
			b.WriteByte(c)
		}
	}
	if quote != 0 {
		return "", "", errors.New("No closing quotation")
	}
	return b.String(), "", nil
}
