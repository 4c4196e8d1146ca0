package jinja

import (
	"context"
	"errors"
	"fmt"
)

// The limits of one render. docs/templates.md lists them.
const (
	maxDepth      = 200        // variables, macros, includes and lookups inside one another
	maxSteps      = 20_000_000 // loop turns and calls, with large results counting for more
	maxText       = 64 << 20   // bytes in one string
	maxItems      = 1 << 22    // members of one list
	maxIntBits    = 1 << 16    // size of one integer
	maxValueDepth = 1000       // lists and mappings inside one another
)

// errLimit marks a limit, which a lookup's errors='ignore' must not swallow.
var errLimit = errors.New("template limit reached")

func failLimit(format string, args ...any) { failf("%w: %s", errLimit, fmt.Sprintf(format, args...)) }

func checkText(n int) {
	if n > maxText {
		failLimit("text is longer than %d MiB", maxText>>20)
	}
}

func checkItems(n int) {
	if n > maxItems {
		failLimit("a list has more than %d items", maxItems)
	}
}

// times multiplies two sizes without overflow: the result is exact or beyond every limit.
func times(a, b int) int {
	if a > 0 && b > 0 && a > (2*maxText)/b {
		return 2 * maxText
	}
	return max(a, 0) * max(b, 0)
}

// A session is one call of Resolve or Condition.
type session struct {
	Context
	lib          *library
	at           place
	depth, steps int
	revealed     map[string]bool // the texts of the secrets that were read
}

func (c Context) newScope() *scope {
	both := &struct {
		session session
		scope   scope
	}{session: session{Context: c, lib: builtins()}}
	s := &both.session
	if s.Env == nil {
		s.Env = &Env{}
	}
	if c.caller != nil {
		s.depth, s.steps = c.caller.depth, c.caller.steps
	}
	both.scope = scope{session: s, vars: c.Vars}
	return &both.scope
}

// finish, when deferred, turns a panic into an error.
func (s *session) finish(err *error) {
	if s.caller != nil {
		s.caller.steps = s.steps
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
}

func (s *session) enter() mark {
	s.spend(1)
	if s.depth++; s.depth > maxDepth {
		failLimit("recursive loop detected: variables, macros, includes or lookups are nested more than %d deep", maxDepth)
	}
	return mark{s.at, s.depth - 1}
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
}

// mustStop reports whether err ends the render, whatever a template does about errors.
func (s *session) mustStop(err error) bool {
	return errors.Is(err, errLimit) || s.Ctx != nil && s.Ctx.Err() != nil
}

func (s *session) restore(m mark) { s.at, s.depth = m.at, m.depth }

// spend counts work, and looks for cancellation.
func (s *session) spend(steps int) {
	if s.steps += steps; s.steps > maxSteps {
		failLimit("rendering takes more than %d steps", maxSteps)
	}
	if s.Ctx != nil && s.Ctx.Err() != nil {
		check(context.Cause(s.Ctx))
	}
}

// made checks the size of a new value, and pays a step for about each 64 bytes of it.
// A container that is only handed on, as by dict.get, is not paid for again.
func (s *session) made(v any) any {
	switch v := v.(type) {
	case string:
		checkText(len(v))
		s.spend(len(v) >> 6)
	case []byte:
		s.spend(len(v) >> 6)
	case *list:
		if !v.raw && v.names == nil {
			checkItems(len(v.items))
			s.spend(v.unpaid(len(v.items)) >> 2)
		}
	case *dict:
		if !v.raw {
			s.spend(v.unpaid(v.entries.Len()) >> 1)
		}
	case tuple:
		checkItems(len(v))
		s.spend(len(v) >> 2)
	}
	return v
}

func (s *session) warnf(format string, args ...any) {
	if s.Warn != nil {
		s.Warn(fmt.Sprintf(format, args...))
	}
}

// A walk guards a pass over a value, which may contain itself or share parts endlessly.
type walk struct {
	depth, members int
	trusted        bool // the value is canonical, so needs no guard
	undefined      undefinedPolicy
}

func (w *walk) down(members int) {
	w.depth++
	w.members += members + 1
	switch {
	case w.trusted:
	case w.depth > maxValueDepth:
		failLimit("recursive loop detected: a value contains itself or is nested more than %d deep", maxValueDepth)
	case w.members > maxSteps:
		failLimit("a value has more than %d members in all", maxSteps)
	}
}

func (w *walk) up() { w.depth-- }

func (w *walk) checkText(n int) {
	if !w.trusted {
		checkText(n)
	}
}
