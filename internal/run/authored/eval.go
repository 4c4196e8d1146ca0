package authored

import (
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Value returns the canonical form of a Go value that the play's author wrote.
func Value(task *scope.Task, v any) any {
	return scope.Authored[action.Template, action.Expr](task, v)
}

// Vars is Value for a set of variables. It returns nil for none.
func Vars(task *scope.Task, vars map[string]any) *value.Dict {
	if len(vars) == 0 {
		return nil
	}
	return Value(task, vars).(*value.Dict)
}

// Eval evaluates an action.Value, or the templates within any other value.
func Eval(s *scope.Scope, x any) (any, error) {
	computed, ok := x.(action.Value)
	if !ok {
		return s.Resolve(Value(s.Task(), x))
	}
	if err := scope.AwaitIfCode[action.Template, action.Expr](s, x); err != nil {
		return nil, err
	}
	return computed.Eval(action.Vars(s.Handle()))
}

// EvalArgs returns the values of an action's arguments, less those that are omitted.
func EvalArgs(s *scope.Scope, args map[string]any) (map[string]any, error) {
	values := make(map[string]any, len(args))
	for name, arg := range args {
		v, err := Eval(s, arg)
		if err != nil {
			return nil, fmt.Errorf("Error while resolving value for '%s': %w", name, err)
		}
		if !Omitted(v) {
			values[name] = v
		}
	}
	return values, nil
}

// Omitted reports whether an evaluated value is Ansible's omit.
func Omitted(v any) bool {
	_, is := v.(value.Omit)
	return is
}

// Written is a value or a condition that the library makes of what a play's author wrote.
// Each such type needs the method, or a journal could not tell that the author has changed it.
type Written interface{ Written() any }

// OrElse returns a value for [Eval] that is fallback wherever given comes out as omit.
func OrElse(given, fallback any) any {
	switch given.(type) {
	case action.Value, value.Deferred:
		return orElse{given, fallback}
	}
	return given
}

type orElse struct{ given, fallback any }

func (o orElse) Written() any { return []any{o.given, o.fallback} }

func (o orElse) Eval(v action.Vars) (any, error) {
	out, err := Eval(scope.Of(v), o.given)
	if Omitted(out) {
		return Eval(scope.Of(v), o.fallback)
	}
	return out, err
}

// Delegate evaluates a task's DelegateTo field. It returns "" if the task is not delegated.
func Delegate(s *scope.Scope, field any) (string, error) {
	if field == nil {
		return "", nil
	}
	to, err := Eval(s, field)
	if err != nil {
		return "", fmt.Errorf("Error processing keyword 'delegate_to': %w", err)
	}
	switch to := to.(type) {
	case nil, value.Omit:
		return "", nil
	case string:
		if to == "" {
			return "", errors.New("Empty hostname produced from delegate_to")
		}
		return to, nil
	}
	return "", fmt.Errorf("delegate_to must be a host name, not %s", decode.Text(to))
}

// Named is an expression from a playbook whose text may itself be a template.
type Named interface {
	Name(v action.Vars) (string, error)
	// EvalMarked evaluates it, with the text that mark gives for each undefined member.
	EvalMarked(v action.Vars, mark func(error) string) (any, error)
}

// Cause returns the message of an undefined-variable error without its position.
func Cause(err error) string {
	if undefined, ok := errors.AsType[*jinja.UndefinedError](err); ok {
		return undefined.Msg
	}
	return err.Error()
}

// Overlay lays the members of an environment over env. One that comes out as omit leaves what was there.
func Overlay(env, members map[string]any) {
	for name, member := range members {
		if under, ok := env[name]; ok {
			member = OrElse(member, under)
		}
		env[name] = member
	}
}
