package jinja

import (
	"errors"
	"fmt"
)

// Error is a failure to compile or render a template.
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string { return located(e.Pos, e.Err.Error()) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// UndefinedError reports the use of a variable or member that does not exist.
type UndefinedError struct {
	Pos Pos
	Msg string // such as "'x' is undefined"
}

func (e *UndefinedError) Error() string { return located(e.Pos, e.Msg) }

func located(pos Pos, msg string) string {
	if pos.File == "" {
		return msg
	}
	return pos.String() + ": " + msg
}

// errInternal marks a Go panic, in this package or in a function of the host program.
var errInternal = errors.New("panic while rendering")

// A failure is the panic that ends a render.
type failure struct{ err error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// undefined is a value that does not exist. It passes through attributes,
// calls and filters; any other use panics with it, and the nearest enclosing
// call, filter or variable then becomes undefined in turn.
type undefined struct {
	at    place
	name  string // of a variable, or
	owner string // the type that lacks key, or
	key   any
	err   *UndefinedError
}

const noAttribute = "object of type '%s' has no attribute %s"

// nothing is what an inline if with no else gives. Unlike undefined, it is empty and false.
type nothing struct{}

func (u *undefined) error() *UndefinedError {
	switch {
	case u.err != nil && u.err.Pos.File != "":
		return u.err
	case u.err != nil:
		return &UndefinedError{u.at.pos(), u.err.Msg}
	case u.owner != "":
		return &UndefinedError{u.at.pos(), fmt.Sprintf(noAttribute, u.owner, repr(u.key))}
	}
	return &UndefinedError{u.at.pos(), fmt.Sprintf("'%s' is undefined", u.name)}
}

func (s *session) undefinedf(format string, args ...any) *undefined {
	return &undefined{at: s.at, err: &UndefinedError{Msg: fmt.Sprintf(format, args...)}}
}

// undefinedOrFail turns an error from outside the package into an undefined value, if it is one.
func (s *session) undefinedOrFail(err error) *undefined {
	e, ok := errors.AsType[*UndefinedError](err)
	if !ok {
		check(err)
	}
	return &undefined{at: s.at, err: e}
}

func isUndefined(v any) bool {
	switch v.(type) {
	case *undefined, nothing:
		return true
	}
	return false
}

// defined returns v, which must not be undefined.
func defined(v any) any {
	if u, ok := v.(*undefined); ok {
		panic(u)
	}
	return v
}

// wrongType fails, unless v is undefined, which is then the real cause.
func wrongType(v any, want string) { failf("expected %s, got %s", want, typeName(defined(v))) }
