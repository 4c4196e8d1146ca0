package action

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// Vars is a read-only view of the variables that a task sees on one host, in
// Ansible's order of precedence. Read it with [Get]. The zero value is empty.
type Vars scope.Handle

// ErrUndefined is wrapped by the error for a variable or member that is not set.
var ErrUndefined = errors.New("undefined")

// NewVars returns a Vars that holds vars, for testing a condition or an action.
func NewVars(vars map[string]any) Vars {
	return Vars(scope.New(context.Background(), &scope.Task{}).Handle()).With(vars)
}

// With returns a view in which vars beat every variable in v. Members may be
// [Template] or [Expr] values.
func (v Vars) With(vars map[string]any) Vars {
	return Vars(scope.Of(v).With(v.authored(vars).(*value.Dict)).Handle())
}

// Context returns a context that ends when the run is cancelled, for a condition,
// a value or an include that has to wait for something.
func (v Vars) Context() context.Context { return scope.Of(v).Jinja().Ctx }

// Host returns the name of the inventory host that the variables belong to.
func (v Vars) Host() string {
	name, _ := scope.Of(v).Var("inventory_hostname")
	host, _ := name.(string)
	return host
}

// Has reports whether a variable is set, without evaluating it.
func (v Vars) Has(name string) bool {
	_, ok := scope.Of(v).Var(name)
	return ok
}

// Get returns a variable as a T, with the conversions that arguments get. keys
// lead to a member, as in Get[string](v, "hostvars", "db1", "address"). The
// result is the caller's own. If there is no such variable or member, the error
// wraps [ErrUndefined].
//
// A registered result is not made into a struct of zeros. It is an error if the task
// was skipped, or if the result has none of T's own members or lacks one tagged
// required, as after a timeout, a loop or another action. A T with a Skipped or a
// Failed field takes any result that sets it. The same goes for each of a loop's results.
func Get[T any](v Vars, name string, keys ...string) (T, error) {
	found, err := lookup(scope.Of(v), name, keys)
	if err != nil {
		var none T
		return none, undefined(err)
	}
	out, err := decode.As[T](found)
	if err != nil {
		return out, fmt.Errorf("variable %s: %w", name, err)
	}
	return out, nil
}

func lookup(s *scope.Scope, name string, keys []string) (any, error) {
	found, ok := s.Var(name)
	c := s.Jinja()
	path := name
	for _, key := range keys {
		if !ok {
			break
		}
		if _, deferred := found.(value.Deferred); deferred {
			var err error
			found, err = c.Resolve(found)
			if err != nil {
				return nil, err
			}
		}
		path += "." + key
		switch parent := found.(type) {
		case jinja.Scoped:
			// Another host's templates are evaluated with its own variables.
			c.Vars = parent.Vars
			found, ok = parent.Vars.Var(key)
		case value.Mapping:
			found, ok = parent.Get(key)
		default:
			ok = false
		}
	}
	if !ok {
		return nil, fmt.Errorf("'%s' is %w", path, ErrUndefined)
	}
	return c.Resolve(found)
}

// undefined makes Jinja's undefined errors match ErrUndefined.
func undefined(err error) error {
	if _, ok := errors.AsType[*jinja.UndefinedError](err); ok {
		return undefinedError{err}
	}
	return err
}

type undefinedError struct{ error }

func (e undefinedError) Unwrap() []error { return []error{e.error, ErrUndefined} }

// authored converts a Go value that the play's author wrote.
func (v Vars) authored(x any) any { return scope.Authored[Template, Expr](scope.Of(v).Task(), x) }
