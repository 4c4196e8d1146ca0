package jinja

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/drover/drover/internal/value"
)

// A scope evaluates the templates of one set of variables, each at most once.
// A nil scope evaluates nothing: it shows a Deferred as its source.
type scope struct {
	*session
	vars    Vars
	results map[*Template]*derived
	// failedAhead has the failures of answerOf, until their readers get them.
	failedAhead map[*Template]any
	adopted     bool   // what it wraps was made for this render
	owner       *owner // nil until something frozen is bound to it
}

// needsWrap reports whether a canonical value has another form inside templates.
func needsWrap(raw any) bool {
	switch raw.(type) {
	case nil, string, int, bool, float64:
		return false
	}
	return true
}

// wrap turns a canonical value into a template's value. It copies nothing, and
// leaves members to be wrapped when they are read.
func (s *scope) wrap(raw any) any {
	switch v := raw.(type) {
	case nil, string, int, bool, float64:
	case []any:
		s.wrapped()
		return &list{items: v, lazy: lazy{raw: true, stored: s == nil || !s.adopted, from: s}}
	case *value.Dict:
		s.wrapped()
		return &dict{entries: v, lazy: lazy{raw: true, from: s}}
	case *value.Names:
		return &list{names: v, lazy: lazy{stored: true}}
	case ForeignObject:
		return s.wrap(Broken{v.Unsupported()})
	case Tuple:
		s.wrapped()
		return tuple(mapSlice(v, s.wrap))
	case Scoped:
		return s.sibling(v.Vars).wrapVars(v.Vars)
	case bound:
		return s.wrapBound(v)
	case value.Deferred:
		if s == nil {
			return v.Source()
		}
		return s.deferred(v)
	case value.Mapping:
		s.dependOnMapping(v)
		return &dict{entries: v, lazy: lazy{raw: true, from: s}}
	case Broken:
		if s == nil {
			return v.Err.Error()
		}
		return s.failed(v.Err)
	}
	return raw
}

// wrapped notes the memory of a wrapper. A value that shares its parts can need any number of them.
func (s *scope) wrapped() {
	if s != nil {
		s.allocated(containerSize)
	}
}

// inert wraps a canonical value without evaluating any of it.
func inert(raw any) any { return (*scope)(nil).wrap(raw) }

func (s *scope) sibling(vars Vars) *scope {
	if s == nil {
		return nil
	}
	return &scope{session: s.session, vars: vars}
}

func (s *scope) deferred(d value.Deferred) any {
	switch d := d.(type) {
	case *Template:
		return s.result(d)
	case value.Lazy:
		return d()
	case value.Fetched:
		s.noteImpure()
		s.fetched = true
		text, err := d.Fetch(cmp.Or(s.Ctx, context.Background()))
		if err != nil {
			return s.failed(err)
		}
		return text
	case value.Secret:
		plain, err := d.Reveal()
		if err != nil {
			return s.failed(err)
		}
		s.common().markVaulted(plain, d.Source())
		return plain
	}
	panic(failure{fmt.Errorf("cannot evaluate a value of type %T", d)})
}

// wrapVars returns vars as a dictionary. They are those of s, unless that is nil.
func (s *scope) wrapVars(vars Vars) *dict {
	if s != nil && !is[Watched](vars) {
		s.spoil()
	}
	return &dict{entries: varsMapping{vars, s}, lazy: lazy{raw: true, from: s}}
}

// varsMapping shows variables as a value.Mapping.
type varsMapping struct {
	vars  Vars
	scope *scope // may be nil
}

func (m varsMapping) names() []string {
	if m.scope != nil {
		m.scope.spoil() // No version tells which variables there are.
	}
	return m.vars.Names()
}

func (m varsMapping) Len() int { return len(m.names()) }

func (m varsMapping) Get(key any) (any, bool) {
	name, ok := key.(string)
	switch {
	case !ok:
		return nil, false
	case m.scope == nil:
		return m.vars.Var(name)
	}
	return m.scope.stored(name)
}

func (m varsMapping) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for _, name := range m.names() {
			if v, ok := m.vars.Var(name); ok && !yield(name, v) {
				return
			}
		}
	}
}
