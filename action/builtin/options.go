package builtin

import (
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/template/pyre"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// unsupported refuses an option, so that a playbook can fall back on the module.
func unsupported(p action.ActionPlugin, option, reason string) error {
	return &action.UnsupportedError{Action: p.Info().Name, Options: []string{option}, Reason: reason}
}

// orTrue reads an option whose default is true.
func orTrue(option *bool) bool { return option == nil || *option }

func compileOption(option, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return re, nil
}

// notInCheckMode is the outcome of an action that cannot predict its work. The
// executor skips such a task, but another action may call its Run.
func notInCheckMode(p action.ActionPlugin) result.Outcome {
	return result.Outcome{Skipped: true, Msg: p.Info().Name + " does not support check mode"}
}

// An action embeds a record to tell an option that was given empty from one that was not given.
type record = decode.Record

// given returns the value of a text option, or nil if it is empty and was not given so.
func given(r record, option, text string) *string {
	if text == "" && !decode.Recorded(r, option) {
		return nil
	}
	return &text
}
