package jinja

import (
	"errors"
	"fmt"
)

// undefined is a value that does not exist. It passes through attributes,
// calls and filters; any other use panics with it, and the nearest enclosing
// call, filter or variable then becomes undefined in turn.
//
// A variable, filter, test or lookup that fails gives one too, with a cause, so
// that `x | default(y)` does not fail for a y that it never needs. Unlike the
// plain kind, it cannot be tested for or replaced by a default.
type undefined struct {
	at    place
	name  string // of a variable, or
	owner string // the type that lacks key, or
	key   any
	err   *UndefinedError
	cause error
	size  int // of the message in err or cause
}

const noAttribute = "object of type '%s' has no attribute %s"

// nothing is what an inline if with no else gives. Unlike undefined, it is empty and false.
type nothing struct{}

func (u *undefined) error() error {
	switch {
	case u.cause != nil:
		return u.at.locate(u.cause)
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
	msg := fmt.Sprintf(format, args...)
	s.fresh += len(msg)
	return &undefined{at: s.at, err: &UndefinedError{Msg: msg}, size: len(msg)}
}

// failed returns the value of something that gave err. Only the end of the whole render cannot wait.
func (s *session) failed(err error) *undefined {
	if s.mustStop(err) {
		check(err)
	}
	if e, ok := errors.AsType[*UndefinedError](err); ok {
		return &undefined{at: s.at, err: e}
	}
	s.spoil() // What failed may do more the next time, even if its value is never used.
	size := len(err.Error())
	s.fresh += size
	s.steps += stepsPerFailure
	return &undefined{at: s.at, cause: err, size: size}
}

func hasFailed(v any) bool {
	u, ok := v.(*undefined)
	return ok && u.cause != nil
}

// failNow raises the error that v stands for, if any, where putting it off could lose it.
func failNow(v any) {
	if hasFailed(v) {
		check(v.(*undefined).error())
	}
}

// isUndefined is the test of that name, which is a use of a value that has failed.
func isUndefined(v any) bool {
	if hasFailed(v) {
		panic(v)
	}
	return is[*undefined](v) || is[nothing](v)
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
