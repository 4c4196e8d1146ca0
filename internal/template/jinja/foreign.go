package jinja

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/template/jinja/syntax"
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

// A ForeignObject is a plugin's result that is no data. The very next operation may
// take its text, or hand it to another plugin. Any other use of it fails.
type ForeignObject struct {
	Type, Text string
	// Stored is what another plugin can make it from.
	Stored string
}

// Unsupported returns the error for any other use.
func (o ForeignObject) Unsupported() error {
	return fmt.Errorf("Type '%s' is unsupported here: a plugin's object can only be printed, or go through string or into another plugin", o.Type)
}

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
		return Scoped{entries.vars}, true
	case ScopedMapping:
		return entries, true
	}
	return nil, false
}

// foreignUse is one use of a foreign filter or test.
type foreignUse struct {
	// frame, if not nil, is where the template makes it.
	frame *frame
	// keepsObject says that what takes the result knows what to do with a ForeignObject.
	keepsObject bool
}

func foreignFunction(kind, name string, f ForeignFunc) *builtin {
	use := new(foreignUse)
	return &builtin{kind: kind, name: name, varargs: true, kwargs: true, seesUndefined: true, foreign: use, run: func(c *call) any {
		check(c.AwaitOrder())
		c.noteImpure()
		w := foreignWalk()
		args := mapSlice(append([]any{c.self}, c.args...), func(v any) any {
			exported := w.export(v)
			return choose(isOmit(exported), nil, exported)
		})
		kwargs := w.export(newDict(c.kwargs)).(*value.Dict)
		c.spend(w.members/itemsPerStep + itemsPerStep)
		within := c.newCall()
		if use.frame != nil {
			within.Vars = use.frame.withExports(within.Vars)
		}
		v, err := f(within, args, kwargs)
		if _, undefined := errors.AsType[*UndefinedError](err); undefined {
			return c.failed(err)
		}
		check(err)
		if is[ForeignObject](v) && use.keepsObject {
			return v
		}
		return c.adopt(v)
	}}
}

// evalForText is eval for a value that is only printed.
func (f *frame) evalForText(x syntax.Expr) any {
	v := f.evalKeepingObject(x)
	if object, ok := v.(ForeignObject); ok {
		return object.Text
	}
	return v
}

// evalKeepingObject is eval, but gives the ForeignObject of a filter that is the last thing in x.
func (f *frame) evalKeepingObject(x syntax.Expr) any {
	if apply, ok := x.(*syntax.Apply); ok && f.Env.Foreign != nil {
		f.keepsObject = apply
	}
	return f.eval(x)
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
