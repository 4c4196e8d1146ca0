package ini

import (
	"errors"
	"fmt"
	"strings"
)

// maxReferences bounds the work for one value, and ends a circle of references.
const maxReferences = 1000

// ErrTooLong is wrapped by the error for a value that expands past its limit.
var ErrTooLong = errors.New("expands to too much text")

// Expand returns the value of an option of section as configparser gives it, in at
// most limit bytes: %% is a percent sign, and %(key)s is the value of another option.
func (d Dialect) Expand(section []Option, option Option, limit int) (string, error) {
	e := expansion{Dialect: d, section: section, limit: limit}
	if err := e.add(option.Value); err != nil {
		return "", fmt.Errorf("the value of '%s' %w", option.Key, err)
	}
	return e.text.String(), nil
}

var errBadReference = errors.New("has a % that cannot be expanded; write %%")

type expansion struct {
	Dialect
	section           []Option
	limit, references int
	text              strings.Builder
}

func (e *expansion) add(value string) error {
	for {
		plain, rest, found := strings.Cut(value, "%")
		if e.text.Len()+len(plain) > e.limit {
			return ErrTooLong
		}
		e.text.WriteString(plain)
		if !found {
			return nil
		}
		var err error
		if value, err = e.addEscape(rest); err != nil {
			return err
		}
	}
}

// addEscape is given what follows a percent sign, and returns what follows the escape.
func (e *expansion) addEscape(text string) (string, error) {
	if rest, ok := strings.CutPrefix(text, "%"); ok {
		e.text.WriteByte('%')
		return rest, nil
	}
	text, opened := strings.CutPrefix(text, "(")
	key, rest, closed := strings.Cut(text, ")s")
	if !e.CaseSensitive {
		key = strings.ToLower(key)
	}
	at := Index(e.section, key)
	e.references++
	if !opened || !closed || at < 0 || e.references > maxReferences {
		return "", errBadReference
	}
	return rest, e.add(e.section[at].Value)
}
