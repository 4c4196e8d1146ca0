package scope

import "github.com/drover/drover/connection"

// The executor calls action.Bind and Job.Bind, which programs call too. What it has
// to tell them, or learn from them, beyond their arguments travels with the variables.

// Bound is what action.Bind worked out on its way to an action that is ready to run.
type Bound struct {
	// Built is the action before its arguments, and after action.From has made it.
	Built any
	// Args are the evaluated arguments.
	Args map[string]any
	// Read, if the executor has set it, gets the two first. It may change args, and returns the action to bind them to.
	Read func(built any, args map[string]any) (any, error)
}

// Recording returns a scope for which action.Bind fills in b.
func (s *Scope) Recording(b *Bound) *Scope {
	inner := *s
	inner.bound = b
	return &inner
}

// Recorder returns what Recording was given, or nil, and a scope that records nothing.
func (s *Scope) Recorder() (*Bound, *Scope) {
	if s.bound == nil {
		return nil, s
	}
	return s.bound, s.Recording(nil)
}

// Way is the target of a call, as the interceptors have left it.
type Way struct {
	Target connection.Target
	// OwnDialer and OwnBecome report that an interceptor chose that part, and not the variables.
	OwnDialer, OwnBecome bool

	scope *Scope // that Reaching returned
}

// Reaching returns a scope for which Job.Bind takes way, whatever the variables say.
func (s *Scope) Reaching(way Way) *Scope {
	inner := *s
	way.scope = &inner
	inner.way = &way
	return &inner
}

// Reaches returns what Reaching was given, or nil, and whether s has been derived from its scope since.
func (s *Scope) Reaches() (way *Way, amended bool) {
	return s.way, s.way != nil && s.way.scope != s
}
