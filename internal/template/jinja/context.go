package jinja

import (
	"context"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/value"
)

// Vars are the variables that templates read.
type Vars interface {
	// Var returns a canonical value, which may hold a value.Deferred, Scoped or Broken at any depth.
	Var(name string) (any, bool)
	// Names lists the variables.
	Names() []string
}

// Scoped is a canonical value: a mapping of variables whose templates render
// against those same variables, as hostvars[h] is.
type Scoped struct{ Vars Vars }

// Broken is a canonical value that fails with Err when it is used. If Err is
// an *UndefinedError, the value is undefined.
type Broken struct{ Err error }

// A Func is a filter or test of the host program. It gets resolved values,
// which it must not change, with the subject in args[0]. kwargs may be nil.
type Func func(args []any, kwargs *value.Dict) (any, error)

// An Env is what templates can call. The zero value has the builtin filters and
// tests. It is safe for concurrent use, and must not be changed or copied once used.
type Env struct {
	// Filters and Tests come before builtin ones of the same name.
	Filters, Tests map[string]Func
	// Lookup runs a lookup plugin on resolved terms and options. It may return
	// an *UndefinedError, which the default filter then sees as undefined. Its
	// results may hold a value.Deferred or a Broken, which is evaluated only if it is used.
	// A default may be value.Omit; env's, and template's template_vars, may hold a Broken.
	Lookup func(c *Call, name string, terms []any, options *value.Dict) ([]any, error)
	// Files is what filters and tests on paths look at.
	Files files.Tree
	// AllowBrokenConditionals lets a condition be empty or give any type.
	AllowBrokenConditionals bool
	// Do and LoopControls turn on Jinja's extensions of those names: the tag do, and the tags break and continue.
	Do, LoopControls bool
	// Foreign, if set, finds the plugins that run outside the program.
	Foreign ForeignPlugins
	// Authored reports whether the play's author wrote text as a whole value.
	// Only such text is evaluated when it is what `when: "{{ x }}"` gives.
	Authored func(text string) bool

	patterns patternCache
}

// With returns an Env that has more filters and tests. e's own win over them.
func (e *Env) With(filters, tests map[string]Func) *Env {
	under := func(weak, strong map[string]Func) map[string]Func {
		all := map[string]Func{}
		maps.Copy(all, weak)
		maps.Copy(all, strong)
		return all
	}
	return &Env{
		Filters: under(filters, e.Filters), Tests: under(tests, e.Tests), Lookup: e.Lookup, Files: e.Files,
		Do: e.Do, LoopControls: e.LoopControls,
		AllowBrokenConditionals: e.AllowBrokenConditionals, Foreign: e.Foreign, Authored: e.Authored,
	}
}

// HasFilter reports whether templates can use the named filter.
func (e *Env) HasFilter(name string) bool { return builtins().find(e, filterKind, name) != nil }

// HasTest reports whether templates can use the named test.
func (e *Env) HasTest(name string) bool { return builtins().find(e, testKind, name) != nil }

// A Context renders templates against one set of variables. Every field may be nil.
type Context struct {
	Ctx  context.Context
	Env  *Env
	Vars Vars
	Warn func(msg string)
	// Load serves includes in templates that have no loader of their own.
	Load Loader
	// Cache belongs to the run. Through it renders know each other's !vault values and derived variables, and large ones take turns.
	Cache *sync.Map
	// Host says whose variables these are. It only keeps hosts from displacing each other's results in Cache.
	Host string
	// Impure is raised by each use of something whose result does not follow from the variables.
	Impure *atomic.Int64
	// Order is for a render that may run ahead of work whose effects it could see.
	Order Order

	caller *session // of the template whose lookup is running
}

// A Call is what a lookup gets. Its Context, and any copy with other Vars,
// shares the calling template's limits, and is valid only during the lookup
// and on its goroutine. As in Ansible, Vars lacks the template's own locals.
type Call struct{ Context }

// RunLookup runs a lookup that no template has called, within the limits of one render.
func (c Context) RunLookup(lookup func(*Call) ([]any, error)) (results []any, err error) {
	s := c.newScope()
	defer s.finish(&err)
	return lookup(s.newCall())
}

func (s *scope) newCall() *Call {
	call := &Call{s.Context}
	call.Vars = s.vars
	call.caller = s.session
	return call
}

// Reserve makes room for bytes that the lookup is about to take. The lookup must end with its error.
func (c *Call) Reserve(bytes int) (err error) {
	if c == nil {
		return nil
	}
	s := c.newScope()
	defer s.finish(&err)
	s.reserve(bytes)
	if bytes > leastCensusInterval {
		s.takeTurn() // what a lookup reads may have no end
	}
	return nil
}

// Hold counts a resolved value that the lookup has made as in use until it ends. The lookup must end with its error.
func (c *Call) Hold(v any) (err error) {
	if c == nil {
		return nil
	}
	s := c.newScope()
	defer s.finish(&err)
	s.adoptSize(v, v)
	return nil
}

// Resolve evaluates every value.Deferred in v and returns a resolved value,
// which shares the parts of v that hold none. Members that are omit are
// dropped; if v as a whole is omit, the result is value.Omit{}.
func (c Context) Resolve(v any) (resolved any, err error) {
	switch v.(type) {
	case nil, bool, int, float64, string:
		return v, nil
	}
	s := c.newScope()
	defer s.finish(&err)
	var w walk
	if t, ok := v.(*Template); ok {
		return w.export(s.render(t)), nil
	}
	resolved, _ = w.resolve(s, v)
	return resolved, nil
}

// ResolveDefined is Resolve, but drops undefined members as with_first_found
// does. If v as a whole is undefined, the result is value.Omit{}.
func (c Context) ResolveDefined(v any) (resolved any, err error) {
	s := c.newScope()
	defer s.finish(&err)
	w := walk{undefined: dropUndefined}
	resolved, _ = w.resolve(s, v)
	return resolved, nil
}

// ResolveMarked is Resolve for a value that is only shown: what is undefined
// in it becomes the text that mark gives, if mark is not nil.
func (c Context) ResolveMarked(t *Template, mark func(error) string) (resolved any, err error) {
	s := c.newScope()
	defer s.finish(&err)
	var w walk
	if mark != nil {
		w.undefined = func(u *undefined) any {
			refuseFailed(u)
			return mark(u.error())
		}
	}
	return w.export(s.render(t)), nil
}

// Condition evaluates t, which must give a boolean unless the Env allows otherwise.
func (c Context) Condition(t *Template) (holds bool, err error) {
	s := c.newScope()
	defer s.finish(&err)
	v := s.condition(t)
	if b, ok := v.(bool); ok {
		return b, nil
	}
	s.at, holds = place{t, 1}, truthy(v)
	if !s.Env.AllowBrokenConditionals {
		failf("Conditional result (%s) was derived from value of type '%s'. Conditionals must have a boolean result.",
			str(holds), typeName(v))
	}
	s.warnf("The conditional %q gives a value of type '%s', not a boolean.", t.src, typeName(v))
	return holds, nil
}

func (s *scope) condition(t *Template) any {
	s.at = place{t, 1}
	if strings.TrimSpace(t.src) == "" {
		return s.emptyCondition()
	}
	v := s.render(t)
	if t.form == exprForm && !t.delimited() {
		return v
	}
	text, isText := v.(string)
	switch {
	case v == nil, isText && strings.TrimSpace(text) == "":
		return s.emptyCondition()
	case !isText:
		return v
	case s.Env.Authored == nil || !s.Env.Authored(text):
		failf("Encountered untrusted template or expression: the conditional gives text that was not written " +
			"as an expression. Write it without {{ }}.")
	}
	return s.render(NewExpr(text, t.pos))
}

func (s *scope) emptyCondition() bool {
	if !s.Env.AllowBrokenConditionals {
		failf("Empty conditional expressions are not allowed.")
	}
	s.warnf("An empty conditional expression was evaluated as True.")
	return true
}
