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

// locate gives err a position, unless it has one.
func (p place) locate(err error) error {
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	return &Error{p.pos(), err}
}

// Refusal is an error of a lookup that errors='ignore' must not hide, since
// Ansible might have had an answer: the lookup or an option is unknown here.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

// Unwrap returns the cause.
func (r Refusal) Unwrap() error { return r.Err }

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
