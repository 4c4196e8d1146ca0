package scope

import (
	"fmt"

	"github.com/drover/drover/internal/value/decode"
)

// On returns the variables of the host that the task runs on: s, or those of a delegate.
func (s *Scope) On(target string) (*Scope, error) {
	if target == s.task.Host || s.task.Delegate == nil {
		return s, nil
	}
	return s.task.Delegate(target, s)
}

// Setting returns the text of one of target's variables, or "" if it is not set.
func (s *Scope) Setting(target, name string) (string, error) {
	theirs, err := s.On(target)
	if err != nil {
		return "", err
	}
	v, ok, err := theirs.Get(name)
	if err != nil || !ok {
		return "", err
	}
	text, err := decode.As[string](v)
	if err != nil {
		return "", fmt.Errorf("variable %s: %w", name, err)
	}
	return text, nil
}
