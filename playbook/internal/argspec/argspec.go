// Package argspec checks variables against an argument specification, such as a
// role's meta/argument_specs.yml. It holds the validate_argument_spec action.
package argspec

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
	"github.com/drover/drover/result"
)

// Validate is the validate_argument_spec action.
type Validate struct {
	Spec     any `arg:"argument_spec,required,ordered"`
	Provided any `arg:"provided_arguments,ordered"`
	Context  any `arg:"validate_args_context,ordered"`
}

// Info implements action.ActionPlugin.
func (Validate) Info() action.Info {
	return action.Info{Name: "validate_argument_spec", Check: true}
}

// Run fails with a line for each problem.
func (a Validate) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	spec, isDict := a.Spec.(*value.Dict)
	provided, alsoDict := a.Provided.(*value.Dict)
	if !isDict || a.Provided != nil && !alsoDict {
		return result.Outcome{}, fmt.Errorf("argument_spec and provided_arguments must be dictionaries")
	}
	// Ansible takes each option from the variable of its name, and never from an alias.
	args := value.NewDict()
	for _, name := range decode.Texts(spec.Keys()) {
		v, ok, err := scope.Of(req.Vars).Get(name)
		if err != nil {
			return result.Outcome{}, err
		}
		if ok {
			args.Set(name, v)
		}
	}
	args.Update(provided)
	data := map[string]any{"validate_args_context": cmp.Or[any](a.Context, value.NewDict())}
	problems := problemsOf(spec, args)
	if len(problems) == 0 {
		return result.Outcome{Msg: "The arg spec validation passed", Data: data}, nil
	}
	data["argument_errors"] = problems
	data["argument_spec_data"] = spec
	return result.Outcome{Failed: true, Msg: "Validation of arguments failed:\n" + strings.Join(problems, "\n"), Data: data}, nil
}

// Args returns the arguments with which Validate checks a role's or a play's options.
// provided, which may be nil, beats variables of the same names. about describes what is checked.
func Args(options, provided, about *value.Dict) map[string]any {
	return map[string]any{
		"argument_spec":         withoutProse(options),
		"provided_arguments":    provided.Clone(),
		"validate_args_context": about,
	}
}

// withoutProse drops descriptions, which often show templates that are not meant to be evaluated.
func withoutProse(options *value.Dict) *value.Dict {
	lean := value.NewDict()
	for name, v := range options.All() {
		spec, _ := v.(*value.Dict)
		spec = spec.Clone()
		spec.Delete("description")
		if inner, ok := spec.Get("options"); ok {
			nested, _ := inner.(*value.Dict)
			spec.Set("options", withoutProse(nested))
		}
		lean.Set(name, spec)
	}
	return lean
}
