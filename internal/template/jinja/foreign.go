package jinja

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/value"
)

// ForeignPlugins finds the filters, tests and lookups that run outside the program.
//
// They get values that are resolved as far as that is cheap and can be done. A member
// that is undefined or fails is a [Broken], a tuple is a [Tuple], and a [Scoped] or a
// [ScopedMapping] is left for the plugin to read what it needs.
type ForeignPlugins interface {
	// Function returns the filter or test that a name means, or nil if that is the builtin one.
	// builtin says whether there is one. The program's own functions are not asked about.
	Function(ctx context.Context, kind, name string, builtin bool) (ForeignFunc, error)
	// HasFunction reports whether there is such a filter or test, of a name that no builtin has.
	HasFunction(ctx context.Context, kind, name string) bool
	// HasLookup reports whether Env.Lookup hands the lookup of that name to such a plugin.
	HasLookup(ctx context.Context, name string) bool
}

// A ForeignFunc is a filter or test with its subject in args[0]. Its result may hold what its arguments may.
type ForeignFunc func(c *Call, args []any, kwargs *value.Dict) (any, error)

// Tuple is Python's tuple, on its way to or from a foreign plugin.
type Tuple []any

// A ScopedMapping has only Scoped members, as hostvars does.
type ScopedMapping interface {
	value.Mapping
	HoldsScopes()
}

// maxForeignCalls bounds a plugin that calls itself through templates, since each level takes a process.
const maxForeignCalls = 16

func foreignWalk() walk { return walk{undefined: keepUndefined, foreign: true} }

// scopes returns the canonical value that d shows, if that is a Scoped or a ScopedMapping.
func (d *dict) scopes() (any, bool) {
	switch entries := d.entries.(type) {
	case varsMapping:
		return Scoped(entries), true
	case ScopedMapping:
		return entries, true
	}
	return nil, false
}

func foreignFunction(kind, name string, f ForeignFunc) *builtin {
	return &builtin{kind: kind, name: name, varargs: true, kwargs: true, seesUndefined: true, run: func(c *call) any {
		w := foreignWalk()
		args := mapSlice(append([]any{c.self}, c.args...), func(v any) any {
			exported := w.export(v)
			return choose(isOmit(exported), nil, exported)
		})
		kwargs := w.export(newDict(c.kwargs)).(*value.Dict)
		c.spend(w.members/itemsPerStep + itemsPerStep)
		v, err := f(c.newCall(), args, kwargs)
		if _, undefined := errors.AsType[*UndefinedError](err); undefined {
			return c.failed(err)
		}
		check(err)
		return c.adopt(v)
	}}
}

// ResolveForeign is Resolve for a value that goes to a foreign plugin.
func (c Context) ResolveForeign(v any) (resolved any, err error) {
	s := c.newScope()
	defer s.finish(&err)
	w := foreignWalk()
	resolved, _ = w.resolve(s, v)
	return resolved, nil
}

// EnterForeign counts a call of a foreign plugin until leave is called. It fails if too many are nested.
func (c Context) EnterForeign() (leave func(), err error) {
	if c.caller == nil {
		return func() {}, nil
	}
	if c.caller.foreignCalls >= maxForeignCalls {
		return nil, fmt.Errorf("%w: recursive loop detected: plugins call each other more than %d deep", errLimit, maxForeignCalls)
	}
	c.caller.foreignCalls++
	return func() { c.caller.foreignCalls-- }, nil
}

// Vaulted returns a function that gives the ciphertext of a text which is a !vault value.
func (c Context) Vaulted() func(text string) (encrypted string, ok bool) {
	return c.newScope().encrypted
}
