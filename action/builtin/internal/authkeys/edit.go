package authkeys

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
)

// wanted returns the keys in text, with the task's options and comment.
func (t Task) wanted(text string) ([]key, error) {
	var keys []key
	isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
	for line := range strings.FieldsFuncSeq(text, isBreak) {
		// Files that were joined each bring their byte order mark.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if line == "" || line[0] == '#' {
			continue
		}
		k, ok := parseKey(line)
		if !ok {
			return nil, invalidKey(line)
		}
		if err := t.override(&k); err != nil {
			return nil, err
		}
		keys = append(keys, k)
	}
	return keys, nil
}

func invalidKey(line string) error {
	if strings.Contains(line, "PRIVATE KEY-----") {
		return errors.New("invalid key specified: it is a private key")
	}
	return fmt.Errorf("invalid key specified: %s", line)
}

// override refuses a line break, after which the rest would stand as a key of its own, without the options.
func (t Task) override(k *key) error {
	if t.Comment != nil {
		k.comment = strings.TrimSpace(*t.Comment)
		if strings.ContainsAny(k.comment, "\r\n") {
			return errors.New("comment must be one line")
		}
	}
	if t.KeyOptions == nil {
		return nil
	}
	words, closed := splitUnquoted(strings.TrimSpace(*t.KeyOptions), " \t")
	text := strings.Join(words, " ")
	switch {
	case strings.ContainsAny(text, "\r\n"):
		return errors.New("key_options must be one line")
	case !closed:
		return errors.New("key_options has a quote that is not closed")
	}
	k.options, _ = splitUnquoted(text, ",")
	return nil
}

// edited returns a file's text with the keys added or removed. A key that is to change moves to the end.
func (t Task) edited(text string, keys []key) string {
	// If a key is named twice, the last counts.
	named := map[string]int{}
	for i, k := range keys {
		named[k.blob] = i
	}
	adds := t.State != option.Absent

	var out strings.Builder
	settled := map[string]bool{}
	for line := range strings.Lines(text) {
		have, isKey := parseKey(line)
		i, isNamed := named[have.blob]
		switch {
		case isKey && isNamed && adds && have.equal(keys[i]):
			settled[have.blob] = true
		case isKey && isNamed, adds && t.Exclusive:
			continue
		}
		out.WriteString(line)
	}
	for i, k := range keys {
		if !adds || settled[k.blob] || named[k.blob] != i {
			continue
		}
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteString("\n")
		}
		out.WriteString(k.String() + "\n")
	}
	return out.String()
}
