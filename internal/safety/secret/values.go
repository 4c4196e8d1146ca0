package secret

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// Plain masks a value that is made of what JSON has. It changes lists and maps in place.
func (s *Set) Plain(v any) any {
	switch typed := v.(type) {
	case string:
		if masked := s.Text(typed); masked != typed {
			return masked
		}
	case int, float64, *big.Int:
		// A password of digits may come back as a number. A short one would hit every rc.
		if digits := fmt.Sprint(typed); len(digits) >= minLength && s.Text(digits) == Mask {
			return Mask
		}
	case []any:
		for i, item := range typed {
			typed[i] = s.Plain(item)
		}
	case map[string]any:
		for _, key := range slices.Collect(maps.Keys(typed)) {
			member := s.Plain(typed[key])
			delete(typed, key)
			typed[s.Key(key)] = member
		}
	}
	return v
}

// Key is [Set.Text] for the name of a member. Many a test machine has the password
// "ansible", and the names of facts and of results' members must outlive that.
func (s *Set) Key(key string) string {
	masked := s.Text(key)
	if masked != key && strings.HasPrefix(key, "ansible_") && masked == Mask+strings.TrimPrefix(key, "ansible") {
		return key
	}
	return masked
}

// Member is [Set.Key] for a member of a result itself. Handlers go by the names that
// actions give to those, so only one that a module has made up is masked.
func (s *Set) Member(name string) string {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") == "" {
		return name
	}
	return s.Key(name)
}

// Error returns an error that matches all that err does, and from which neither
// printing nor unwrapping leads to a secret. That is err itself, if it has none.
func (s *Set) Error(err error) error {
	if s.Empty() || !s.showsIn(err) {
		return err
	}
	return &maskedError{s.Text(err.Error()), func() error { return err }}
}

// showsIn reports whether err, or an error that it wraps, prints a secret with some verb.
func (s *Set) showsIn(err error) bool {
	if err == nil {
		return false
	}
	if printed := fmt.Sprintf("%v\n%+v\n%#v", err, err, err); s.Text(printed) != printed {
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), s.showsIn)
	}
	return s.showsIn(errors.Unwrap(err))
}

// maskedError has no Unwrap, and holds its cause in a function, so that neither a
// logger that walks the chain nor %#v comes to the plain text.
type maskedError struct {
	text  string
	cause func() error
}

func (e *maskedError) Error() string { return e.text }

func (e *maskedError) Is(target error) bool { return errors.Is(e.cause(), target) }

func (e *maskedError) As(target any) bool { return errors.As(e.cause(), target) }
