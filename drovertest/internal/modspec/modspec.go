// Package modspec checks the arguments of ansible-core's modules without the modules.
// What they declare is recorded in modules.json, by testdata/record.py.
package modspec

import (
	_ "embed" // for the declarations
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/safety/typo"
	"github.com/drover/drover/internal/value/decode"
)

//go:embed modules.json
var recorded []byte

var modules = sync.OnceValue(func() (all map[string]*Module) {
	if err := json.Unmarshal(recorded, &all); err != nil {
		panic(err)
	}
	for name, m := range all {
		m.name = name
	}
	return all
})

// Module is what a module declares.
type Module struct {
	// Check reports that it supports check mode.
	Check   bool
	Options map[string]Option
	// Of each group in Exclusive at most one option may be given, and of each in OneOf at least one.
	Exclusive, OneOf [][]string

	name string
}

// Option is one option of a module.
type Option struct {
	Aliases, Choices []string
	Required         bool
}

// Find returns the module that has a short name, or nil. The caller must not change it.
func Find(name string) *Module { return modules()[name] }

// Vet returns the first fault in args. Its text holds none of their values.
func (m *Module) Vet(args map[string]any) error {
	given, err := m.byOption(args)
	if err != nil {
		return err
	}
	for _, group := range m.Exclusive {
		if count(given, group) > 1 {
			return fmt.Errorf("parameters are mutually exclusive: %s", strings.Join(group, "|"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Options)) {
		option := m.Options[name]
		arg, isGiven := given[name]
		if option.Required && !isGiven {
			return fmt.Errorf("missing required arguments: %s", name)
		}
		// The module reads True as whichever choice means yes, and makes text of other types.
		text, isText := arg.(string)
		if isText && text != "True" && text != "False" && len(option.Choices) > 0 && !slices.Contains(option.Choices, text) {
			return fmt.Errorf("value of %s must be one of: %s", name, strings.Join(option.Choices, ", "))
		}
	}
	for _, group := range m.OneOf {
		if count(given, group) == 0 {
			return fmt.Errorf("one of the following is required: %s", strings.Join(group, ", "))
		}
	}
	return nil
}

// byOption returns args under their options' own names.
func (m *Module) byOption(args map[string]any) (map[string]any, error) {
	meanings := map[string]string{}
	for name, option := range m.Options {
		meanings[name] = name
		for _, alias := range option.Aliases {
			meanings[alias] = name
		}
	}
	given := map[string]any{}
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		option, known := meanings[name]
		switch {
		case known:
			given[option] = args[name]
		case name == decode.FreeFormKey:
			return nil, fmt.Errorf("Action '%s' does not support raw params.", m.name)
		default:
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return given, nil
	}
	hint := ""
	if near := typo.Nearest(unknown[0], slices.Collect(maps.Keys(meanings))); near != "" {
		hint = fmt.Sprintf("; did you mean '%s'?", near)
	}
	return nil, fmt.Errorf("Unsupported parameters for (%s) module: %s%s", m.name, strings.Join(unknown, ", "), hint)
}

func count(given map[string]any, options []string) (n int) {
	for _, option := range options {
		if _, ok := given[option]; ok {
			n++
		}
	}
	return n
}
