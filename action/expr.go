package action

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// A Value is worked out for each host when it is needed: a [Template], an
// [Expr] or a [Compute]. It is evaluated concurrently, and perhaps more than once.
type Value interface {
	// Eval returns the value. Every string in it is literal. Dictionaries may be
	// opaque; the function [Eval] converts them.
	Eval(v Vars) (any, error)
}

// A Condition decides something for each host: an [Expr], an [If], an [All], a
// [Bool] or what [OnResult] returns. It is evaluated concurrently.
type Condition interface {
	Holds(v Vars) (bool, error)
}

// Template is Jinja text, such as "{{ name }}.conf". A template that is a single
// expression keeps that expression's type. A Go string is always literal: only
// convert text to a Template if you wrote it, since templates can run programs
// through lookups.
type Template string

// Eval implements [Value].
func (t Template) Eval(v Vars) (any, error) { return resolve(v, v.authored(t)) }

// Expr is a Jinja expression without braces, such as "env == 'prod'". The
// warning on [Template] holds for it too.
type Expr string

// Eval implements [Value].
func (e Expr) Eval(v Vars) (any, error) { return resolve(v, v.authored(e)) }

// Holds implements [Condition]. A result that is not a boolean is an error.
func (e Expr) Holds(v Vars) (bool, error) {
	s := scope.Of(v)
	holds, err := s.Jinja().Condition(s.Task().Compile(string(e), true))
	return holds, undefined(err)
}

// String returns the expression's text.
func (e Expr) String() string { return string(e) }

// Compute is a [Value] worked out by a Go function.
type Compute func(v Vars) (any, error)

// Eval implements [Value].
func (f Compute) Eval(v Vars) (any, error) {
	out, err := f(v)
	if err == nil && value.Carries(out) {
		return resolve(v, value.Of(out))
	}
	return value.Of(out), err
}

// If is a [Condition] decided by a Go function.
type If func(v Vars) (bool, error)

// Holds implements [Condition].
func (f If) Holds(v Vars) (bool, error) { return f(v) }

// Bool is a [Condition] with a fixed answer, as in ChangedWhen: Bool(false).
type Bool bool

// Holds implements [Condition].
func (b Bool) Holds(Vars) (bool, error) { return bool(b), nil }

// All is a [Condition] that holds if each of its members does. It stops at the
// first that does not.
type All []Condition

// Holds implements [Condition].
func (all All) Holds(v Vars) (bool, error) {
	unmet, err := all.Unmet(v)
	return unmet == nil, err
}

// Unmet returns the first member, at any depth, that does not hold or cannot be
// evaluated. It returns nil if all hold.
func (all All) Unmet(v Vars) (Condition, error) {
	for _, c := range all {
		switch c := c.(type) {
		case nil:
		case Bool:
			if !c {
				return c, nil
			}
		case All:
			if unmet, err := c.Unmet(v); unmet != nil {
				return unmet, err
			}
		default:
			if err := scope.AwaitIfCode[Template, Expr](scope.Of(v), c); err != nil {
				return c, err
			}
			if holds, err := c.Holds(v); err != nil || !holds {
				return c, err
			}
		}
	}
	return nil, nil
}

// OnResult returns a [Condition] on the result that a task just produced, for
// ChangedWhen, FailedWhen, Until and BreakWhen. R is usually the action's result
// struct. The task need not register anything. A result that is not an R, as
// [Get] tells them, is an error.
func OnResult[R any](holds func(R) bool) Condition {
	return If(func(v Vars) (bool, error) {
		res := scope.Of(v).Result()
		if res == nil {
			return false, errors.New("a condition on the result was used where there is no result yet")
		}
		// Builtins' results share members, such as rc, so these alone cannot tell them
		// apart. Any action's job is also a JobResult.
		name := decode.NameIn(reflect.TypeFor[R](), "action/builtin")
		if res.Type != "" && strings.HasSuffix(name, "Result") && name != res.Type && name != "JobResult" {
			return false, fmt.Errorf("the condition takes a builtin.%s, but the action's result is a builtin.%s", name, res.Type)
		}
		r, err := decode.Result[R](res.Data)
		return err == nil && holds(r), err
	})
}

// Eval works out x and returns it as a T. x is a [Value], or any Go value; the
// [Template] and [Expr] values within it are evaluated.
func Eval[T any](v Vars, x any) (T, error) {
	out, err := eval(v, x)
	if err != nil {
		var none T
		return none, err
	}
	return decode.As[T](out)
}

func eval(v Vars, x any) (any, error) {
	computed, ok := x.(Value)
	if !ok {
		return resolve(v, v.authored(x))
	}
	if err := scope.AwaitIfCode[Template, Expr](scope.Of(v), x); err != nil {
		return nil, err
	}
	return computed.Eval(v)
}

func resolve(v Vars, canonical any) (any, error) {
	out, err := scope.Of(v).Resolve(canonical)
	return out, undefined(err)
}
