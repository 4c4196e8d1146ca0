package authored

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/value/decode"
)

// Options has the options of one plugin, as one task sees them on one host.
type Options struct {
	// Plugin is a key of setting.Plugins.
	Plugin string
	// Vars reads the host's variables, and keeps the first error, unless that is a keyword's.
	Vars *Evaluator
	// Keywords, which may be nil, reads the task's keywords.
	Keywords *Evaluator
	// Configured has what the command line, the environment and the file say.
	Configured setting.Values
}

// Option stores an option's value in dst, and reports whether it has one: that of a
// variable, or else of the connection keyword of its name, or else the configured one.
// The plugin must have the option.
func Option[T any](o Options, dst *T, name string) bool {
	if OptionVariable(o, dst, name) {
		return true
	}
	k := Keyword(name)
	if slices.Contains(ConnectionKeywords, k) && o.Keywords != nil && Get(o.Keywords, dst, k) {
		return true
	}
	text := o.Configured[o.Plugin][name]
	if text == "" {
		return false
	}
	typed, err := decode.As[T](text)
	if err != nil {
		o.Fail(name, err)
		return false
	}
	*dst = typed
	return true
}

// OptionVariable is Option for the variables alone.
func OptionVariable[T any](o Options, dst *T, name string) bool {
	return Variable(o.Vars, dst, setting.Plugins[o.Plugin].Find(name).Vars...)
}

// Fail records that an option has no usable value.
func (o Options) Fail(name string, err error) {
	if o.Vars.Err == nil {
		o.Vars.Err = fmt.Errorf("the option %s of %s (%s): %w", name, o.Plugin, setting.Plugins[o.Plugin].Find(name).Sources(), err)
	}
}

// CheckRefused fails for the first option that is set to something which drover does not do.
func (o Options) CheckRefused() {
	table := setting.Plugins[o.Plugin]
	for i := range table {
		option := &table[i]
		if option.Class != setting.Refused {
			continue
		}
		var text string
		if !Option(o, &text, option.Name) || !option.Lacks(text) {
			continue
		}
		// The value may be a secret.
		problem := "it is not supported"
		if option.Why != "" {
			problem += ": " + option.Why
		}
		o.Fail(option.Name, errors.New(problem))
	}
}
