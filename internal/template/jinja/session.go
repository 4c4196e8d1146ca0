package jinja

import (
	"errors"
	"fmt"

	"github.com/drover/drover/internal/template/jinja/syntax"
)

// A session is one call of Resolve or Condition.
type session struct {
	Context
	*budget
	lib   *library
	at    place
	depth int
	// keepsObject is the filter, about to be applied, whose result may be a ForeignObject.
	keepsObject *syntax.Apply
}

func (c Context) newScope() *scope {
	all := &struct {
		session session
		scope   scope
		budget  budget
	}{session: session{Context: c, lib: builtins()}}
	s := &all.session
	if s.Env == nil {
		s.Env = &Env{}
	}
	if c.caller != nil {
		s.depth = c.caller.depth
		s.budget = c.caller.budget
	} else {
		s.budget = &all.budget
		s.held = s.heldSpace[:0]
	}
	all.scope = scope{session: s, vars: c.Vars}
	return &all.scope
}

// finish, when deferred, turns a panic into an error.
func (s *session) finish(err *error) {
	if s.caller == nil {
		s.endTurn()
	}
	switch p := recover().(type) {
	case nil:
	case *undefined:
		*err = p.error()
	case failure:
		*err = s.at.locate(p.err)
	default:
		*err = &Error{s.at.pos(), fmt.Errorf("%w: %v", errInternal, p)}
	}
}

// A mark is a session's state before a nested evaluation.
type mark struct {
	at    place
	depth int
	held  int
}

func (s *session) enter() mark {
	s.spend(1)
	if s.depth++; s.depth > maxDepth {
		failLimit("recursive loop detected: variables, macros, includes or lookups are nested more than %d deep", maxDepth)
	}
	return mark{s.at, s.depth - 1, len(s.held)}
}

// leave, when deferred, ends what enter began. If an undefined value was used, it becomes the result.
func (s *session) leave(m mark, result *any) {
	switch p := recover().(type) {
	case nil:
	case *undefined:
		failNow(p) // the statements that were cut short may have been run only for their effects
		*result = p
	default:
		panic(p)
	}
	s.restore(m)
	s.hold(*result)
}

// settle is leave for a template, whose failure also becomes the result.
func (s *session) settle(m mark, result *any) {
	switch p := recover().(type) {
	case nil:
	case *undefined:
		*result = p
	case failure:
		*result = s.failed(p.err)
	default:
		panic(p)
	}
	s.restore(m)
	s.hold(*result)
}

// mustStop reports whether err ends the render, whatever a template does about errors.
func (s *session) mustStop(err error) bool {
	return errors.Is(err, errLimit) || s.Ctx != nil && s.Ctx.Err() != nil
}

func (s *session) restore(m mark) {
	s.at = m.at
	s.depth = m.depth
	s.release(m.held)
}

func (s *session) warnf(format string, args ...any) {
	s.spoil()
	if s.Warn != nil {
		s.Warn(fmt.Sprintf(format, args...))
	}
}
