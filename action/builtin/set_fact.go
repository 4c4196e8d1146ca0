package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// SetFact sets variables on the host for the rest of the run.
type SetFact struct {
	// Vars may hold Template and Expr values, which are evaluated now.
	Vars map[string]any `arg:",rest,ordered"`
	// Cacheable puts them in ansible_facts too.
	Cacheable bool
}

// Info implements [action.ActionPlugin].
func (SetFact) Info() action.Info {
	return action.Info{Name: "set_fact", Check: true, Pure: true, Sets: action.SetsArgs}
}

// Returns implements [action.Typed].
func (SetFact) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (s SetFact) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	if len(s.Vars) == 0 {
		return result.Outcome{}, errors.New("No key/value pairs provided, at least one is required for this action to succeed")
	}
	vars, err := variables(req, s.Vars)
	if err != nil {
		return result.Outcome{}, err
	}
	out := result.Outcome{Data: map[string]any{"ansible_facts": vars}, Effects: []result.Effect{result.SetVars{Vars: vars}}}
	if s.Cacheable {
		out.Effects = append(out.Effects, result.SetFacts{Facts: vars})
	}
	return out, nil
}

// variables evaluates a set of variables and checks their names.
func variables(req *action.Request, given map[string]any) (map[string]any, error) {
	for name := range given {
		if !value.ValidName(name) {
			return nil, fmt.Errorf("Invalid variable name '%s': a name has only letters, digits and underscores, and does not start with a digit", name)
		}
	}
	return evaluated(req, given)
}

// evaluated returns the values of given, less those that are omitted.
func evaluated(req *action.Request, given map[string]any) (map[string]any, error) {
	vars := make(map[string]any, len(given))
	for name, x := range given {
		v, err := authored.Eval(scope.Of(req.Vars), x)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if _, omitted := v.(value.Omit); !omitted {
			vars[name] = v
		}
	}
	return vars, nil
}
