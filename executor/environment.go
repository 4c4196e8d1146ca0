package executor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// environment evaluates the task's Env over the layers that lie under it.
func (r *item) environment() (map[string]string, error) {
	if len(r.task.Env)+len(r.source.Environment) == 0 {
		return nil, nil
	}
	env := map[string]string{}
	for _, layer := range r.source.Environment {
		if err := r.addLayer(env, layer); err != nil {
			return nil, err
		}
	}
	return env, r.addMembers(env, r.task.Env)
}

func (r *item) addLayer(env map[string]string, layer any) error {
	if members, ok := layer.(map[string]any); ok {
		return r.addMembers(env, members)
	}
	v, err := r.scope.Resolve(layer)
	if err != nil {
		return r.environmentError(err)
	}
	dicts, isList := v.([]any)
	if !isList {
		dicts = []any{v}
	}
	for _, each := range dicts {
		if d, ok := each.(*value.Dict); ok {
			err = errors.Join(err, r.addMembers(env, value.Map(d)))
		} else if !authored.Omitted(each) && jinja.Truthy(each) {
			r.scope.WarnOnce(fmt.Sprintf("environment: skipping a %T, which is not a dictionary", value.Plain(each)))
		}
	}
	return err
}

func (r *item) addMembers(env map[string]string, members map[string]any) error {
	for name, x := range members {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot name an environment variable", name)
		}
		v, err := authored.Eval(r.scope, x)
		switch {
		case err != nil:
			if err := r.environmentError(fmt.Errorf("%s: %w", name, err)); err != nil {
				return err
			}
		case !authored.Omitted(v):
			env[name] = decode.Text(v)
		}
	}
	return nil
}

// environmentError returns the task's error for a part of its environment that
// cannot be evaluated, or nil if it goes on without that part.
func (r *item) environmentError(err error) error {
	// A play's environment often uses the very facts that this task is about to gather.
	if r.task.Action.Info().Gathers {
		return nil
	}
	return fmt.Errorf("Error processing keyword 'environment': %w", err)
}
