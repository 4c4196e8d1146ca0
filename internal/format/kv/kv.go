// Package kv splits the one-line forms of arguments: key=value pairs, free-form
// commands and shell words.
package kv

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Pair is one key=value argument, with escapes decoded and outer quotes removed.
type Pair struct{ Key, Value string }

var (
	errUnbalanced = errors.New("failed at splitting arguments, either an unbalanced jinja2 block or quotes")

	escape         = regexp.MustCompile(`\\(?:[\\'"abfnrtv]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})`)
	commandOptions = []string{"creates", "removes", "chdir", "executable", "stdin", "stdin_add_newline", "strip_empty_ends", "warn"}
)

// Parse takes the key=value pairs out of text and returns the rest as raw, with
// its spacing and line breaks. Quoted text and Jinja blocks are never split.
// With freeForm, only the options of the command module count as pairs.
func Parse(text string, freeForm bool) (pairs []Pair, raw string, err error) {
	words, err := scan(text)
	if err != nil {
		return nil, "", err
	}
	var rest []byte
	kept := 0
	for _, w := range words {
		decoded := escape.ReplaceAllStringFunc(w.text, decodeEscape)
		key, val, isPair := cutPair(decoded)
		if isPair && (!freeForm || slices.Contains(commandOptions, key)) {
			pairs = append(pairs, Pair{strings.TrimSpace(key), Unquote(strings.TrimSpace(val))})
			continue
		}
		if !isPair && strings.Contains(decoded, `\=`) {
			w.text = strings.ReplaceAll(decoded, `\=`, "=")
		}
		if kept > 0 && (len(rest) == 0 || rest[len(rest)-1] != '\n') {
			rest = append(rest, ' ')
		}
		rest = append(append(rest, w.text...), w.gap...)
		kept++
	}
	return pairs, string(rest), nil
}

// Unquote removes one pair of matching quotes around s.
func Unquote(s string) string {
	if n := len(s); n > 1 && (s[0] == '"' || s[0] == '\'') && s[n-1] == s[0] && s[n-2] != '\\' {
		return s[1 : n-1]
	}
	return s
}

func cutPair(word string) (key, val string, ok bool) {
	for i := 1; i < len(word); i++ {
		if word[i] == '=' && word[i-1] != '\\' {
			return word[:i], word[i+1:], true
		}
	}
	return "", "", false
}

func decodeEscape(s string) string {
	if s[1] == '\'' || s[1] == '"' {
		return s[1:]
	}
	r, _, _, err := strconv.UnquoteChar(s, 0)
	if err != nil {
		return s
	}
	return string(r)
}

// word is an argument and the white space after it, less the one space that
// parts it from the next and the first space of each line.
type word struct{ text, gap string }

func scan(text string) ([]word, error) {
	var words []word
	continued := false // a lone backslash swallows its line's end
	for text != "" {
		n, err := wordLength(text)
		if err != nil {
			return nil, err
		}
		rest := strings.TrimLeft(text[n:], " \n")
		w := word{text[:n], text[n : len(text)-len(rest)]}
		text = rest
		if n == 0 || text != "" && !strings.Contains(w.gap, "\n") {
			w.gap = strings.TrimPrefix(w.gap, " ")
		}
		w.gap = strings.ReplaceAll(w.gap, "\n ", "\n")
		if w.text == `\` {
			w.text, continued = "", true
		}
		if continued && strings.Contains(w.gap, "\n") {
			w.gap, continued = strings.Replace(w.gap, "\n", "", 1), false
		}
		if w.text != "" || len(words) == 0 {
			words = append(words, w)
		} else {
			words[len(words)-1].gap += w.gap
		}
	}
	return words, nil
}

// wordLength finds the first space or line break outside quotes and Jinja blocks.
func wordLength(text string) (int, error) {
	var quote byte
	var open [3]int
	for i := 0; i < len(text); i++ {
		c, two := text[i], text[i:min(i+2, len(text))]
		if kind := slices.Index([]string{"{{", "{%", "{#"}, two); kind >= 0 {
			open[kind]++
			i++
		} else if kind := slices.Index([]string{"}}", "%}", "#}"}, two); kind >= 0 && open[kind] > 0 {
			open[kind]--
			i++
		}
		switch {
		case (c == ' ' || c == '\n') && quote == 0 && open == [3]int{}:
			return i, nil
		case c != '"' && c != '\'', i > 0 && text[i-1] == '\\':
		case quote == 0:
			quote = c
		case quote == c:
			quote = 0
		}
	}
	if quote != 0 || open != [3]int{} {
		return 0, errUnbalanced
	}
	return len(text), nil
}
