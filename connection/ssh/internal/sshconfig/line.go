package sshconfig

import (
	"errors"
	"fmt"
	"strings"
)

// parseLine reads "Keyword arguments" or "Keyword=arguments".
func parseLine(line string) (s setting, err error) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	s.keyword = strings.Trim(line[:end], `"`)
	rest := strings.TrimLeft(line[end:], " \t=")
	if rest != "" && strings.HasSuffix(strings.ToLower(s.keyword), "command") {
		s.args = []string{rest} // Shell text keeps its quotes.
	} else if s.args, err = splitArgs(rest); err == nil && len(s.args) == 0 {
		err = fmt.Errorf("%s has no value", s.keyword)
	}
	return s, err
}

func splitArgs(text string) (args []string, _ error) {
	for {
		if text = strings.TrimLeft(text, " \t"); text == "" || text[0] == '#' {
			return args, nil
		}
		var arg []byte
		var quote byte
		for ; text != "" && (quote != 0 || text[0] != ' ' && text[0] != '\t'); text = text[1:] {
			switch c := text[0]; {
			case c == '\\' && len(text) > 1 && (strings.Contains(`'"\`, text[1:2]) || quote == 0 && text[1] == ' '):
				text = text[1:]
				arg = append(arg, text[0])
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case c == quote:
				quote = 0
			default:
				arg = append(arg, c)
			}
		}
		if quote != 0 {
			return nil, errors.New("a quote is not closed")
		}
		args = append(args, string(arg))
	}
}
