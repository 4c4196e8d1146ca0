// Package option has what the workings of all built-in actions need to read their
// options: defaults, patterns, states, and the refusal of what is not implemented.
package option

import (
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/template/pyre"
)

// Refuse returns the error for an option that an action does not implement, so that a playbook can fall back on the module.
func Refuse(actionName, option, reason string) error {
	return &action.UnsupportedError{Action: actionName, Options: []string{option}, Reason: reason}
}

// OrTrue reads an option whose default is true.
func OrTrue(option *bool) bool { return option == nil || *option }

// Compile compiles the Python pattern that an option holds.
func Compile(option, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return re, nil
}
