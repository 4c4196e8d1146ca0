package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

// A callable is an object that can be called.
type callable interface {
	call(s *scope, args []any, kwargs *value.Dict) any
}

// A builtin is a filter, test, method or global function written in Go.
type builtin struct {
	kind, name string
	run        func(*call) any
	params     []string
	required   int
	varargs    bool
	kwargs     bool
	// seesUndefined lets run get undefined arguments. Otherwise the first one is the result.
	seesUndefined bool
	ofHost        bool        // the host program supplies it
	outside       bool        // see order.go
	foreign       *foreignUse // nil unless it runs outside the program
	cost
}

type table map[string]*builtin

// def declares a builtin. Its signature lists the parameters after the subject:
// "name" is required, "name?" optional, "*" takes more positional arguments and
// "**" more keywords. Parameters after "*" or "/" can only be given by name.
func def(signature string, run func(*call) any) *builtin {
	b := &builtin{run: run}
	for param := range strings.FieldsSeq(signature) {
		name, optional := strings.CutSuffix(param, "?")
		switch name {
		case "**":
			b.kwargs = true
		case "/":
			b.params = append(b.params, "*")
		case "*":
			b.varargs = true
			fallthrough
		default:
			b.params = append(b.params, name)
		}
		if !optional && name[0] >= 'a' {
			b.required++
		}
	}
	return b
}

// tolerant is def for a builtin that handles undefined arguments itself.
func tolerant(signature string, run func(*call) any) *builtin {
	b := def(signature, run)
	b.seesUndefined = true
	return b
}

// onValue declares a builtin that takes only its subject.
func onValue[T any](f func(any) T) *builtin { return def("", func(c *call) any { return f(c.self) }) }

// onText declares a builtin that takes only its subject, turned into a string.
func onText[T any](f func(string) T) *builtin {
	return def("", func(c *call) any { return f(str(c.self)) })
}

func (*builtin) typeName() string        { return "function" }
func (*builtin) attr(string) (any, bool) { return nil, false }

func (b *builtin) call(s *scope, args []any, kwargs *value.Dict) any {
	return s.invoke(b, nil, args, kwargs)
}

type boundMethod struct {
	*builtin
	self any
}

func (*boundMethod) typeName() string { return "method" }

func (m *boundMethod) call(s *scope, args []any, kwargs *value.Dict) any {
	return s.invoke(m.builtin, m.self, args, kwargs)
}

// A call is one use of a builtin.
type call struct {
	*scope
	fn     *builtin
	self   any
	args   []any
	kwargs *value.Dict
}

func (s *scope) invoke(fn *builtin, self any, args []any, kwargs *value.Dict) (result any) {
	c := &call{s, fn, self, args, kwargs}
	if u := c.firstUndefined(); u != nil && !fn.seesUndefined {
		return c.passOn(u)
	}
	defer c.leave(s.enter(), &result)
	c.checkArguments()
	if fn.seesUndefined {
		return fn.run(c)
	}
	c.reserveScratch()
	result = fn.run(c)
	if is[string](self) && !fn.handsOn {
		result = s.derived(result)
	}
	if s.isMarkup(self) {
		result = c.fromMarkup(result)
	}
	if fn.copies {
		s.copied(result)
	} else {
		s.made(result)
	}
	if fn.kind == filterKind {
		s.steps += readingSteps(self)
		checkMembers(self)
	} else if fn.kind == methodKind && isMutable(self) {
		s.made(self) // it may have grown
	}
	return result
}

// checkMembers makes a filter that read an undefined member undefined as a
// whole, so that `users | map(attribute='x') | list | default([])` works.
func checkMembers(v any) { defined(undefinedMember(v)) }

// undefinedMember returns the first member of v that is undefined, or nil. It evaluates none.
func undefinedMember(v any) any {
	switch x := v.(type) {
	case *list:
		if x.added != nil {
			return cmp.Or(undefinedMember(x.added.before), undefinedMember(x.added.after))
		}
		for ; !x.raw && x.names == nil && x.checked < len(x.items); x.checked++ {
			if member := x.items[x.checked]; is[*undefined](member) {
				return member
			}
		}
	case *dict:
		if x.changes != nil {
			return undefinedMember(x.changes)
		}
		if x.raw || x.checked == x.len() {
			return nil
		}
		for _, member := range x.all().All() {
			if is[*undefined](member) {
				return member
			}
		}
		x.checked = x.len()
	}
	return nil
}

// passOn returns u, an undefined value that the call needed, as its result.
func (c *call) passOn(u any) any {
	if c.fn.kind == methodKind && isContainer(c.self) {
		failNow(u) // or {% set _ = list.append(u) %} would lose the error
	}
	return u
}

// leave is session.settle, and also names the builtin in an error that arose in it.
func (c *call) leave(m mark, result *any) {
	switch p := recover().(type) {
	case nil:
	case *undefined:
		*result = c.passOn(p)
	case failure:
		if c.depth == m.depth+1 && c.fn.kind != functionKind && !errors.Is(p.err, errLimit) {
			p.err = fmt.Errorf("the %s '%s' failed: %w", c.fn.kind, c.fn.name, p.err)
		}
		*result = c.failed(p.err)
	default:
		panic(p)
	}
	c.restore(m)
	c.hold(*result)
}

func (c *call) firstUndefined() any {
	if is[*undefined](c.self) {
		return c.self
	}
	if i := slices.IndexFunc(c.args, is[*undefined]); i >= 0 {
		return c.args[i]
	}
	for _, v := range c.kwargs.All() {
		if is[*undefined](v) {
			return v
		}
	}
	return nil
}

func (c *call) checkArguments() {
	fn := c.fn
	if n := len(c.args); !fn.varargs && (n > len(fn.params) || slices.Contains(fn.params[:n], "*")) {
		failf("%s() got too many positional arguments: %d", fn.name, n)
	}
	for key := range c.kwargs.All() {
		switch name := key.(string); {
		case !fn.kwargs && !slices.Contains(fn.params, name):
			failf("%s() got an unexpected keyword argument '%s'", fn.name, name)
		case c.position(name) >= 0:
			failf("%s() got multiple values for argument '%s'", fn.name, name)
		}
	}
	for _, name := range fn.params[min(len(c.args), fn.required):fn.required] {
		if !c.has(name) {
			failf("%s() is missing its argument '%s'", fn.name, name)
		}
	}
}

// position returns the index in args of the named parameter, or -1.
func (c *call) position(name string) int {
	for i, param := range c.fn.params[:min(len(c.args), len(c.fn.params))] {
		if param == "*" {
			break
		}
		if param == name {
			return i
		}
	}
	return -1
}

func (c *call) lookup(name string) (any, bool) {
	if i := c.position(name); i >= 0 {
		return c.args[i], true
	}
	if c.kwargs == nil {
		return nil, false
	}
	return c.kwargs.Get(name)
}

func (c *call) has(name string) bool {
	_, ok := c.lookup(name)
	return ok
}

// arg returns an argument, or nil if it was not given.
func (c *call) arg(name string) any { return c.argOr(name, nil) }

func (c *call) argOr(name string, fallback any) any {
	v, ok := c.lookup(name)
	return choose(ok, v, fallback)
}

func (c *call) flag(name string, fallback bool) bool { return truthy(c.argOr(name, fallback)) }

// int returns an integer argument, or fallback if it is absent or None.
func (c *call) int(name string, fallback int) int {
	if v := c.arg(name); v != nil {
		return asInt(v)
	}
	return fallback
}

// looseInt is int for an argument that may also be a float or a number's text.
func (c *call) looseInt(name string, fallback int) int {
	if v := c.arg(name); v != nil {
		return asInt(truncate(numericSubject(v)))
	}
	return fallback
}

// string returns a string argument, or fallback if it is absent or None.
func (c *call) string(name, fallback string) string {
	if v := c.arg(name); v != nil {
		return asString(v)
	}
	return fallback
}

// rest returns the arguments that "*" took.
func (c *call) rest() []any { return c.args[min(len(c.args), slices.Index(c.fn.params, "*")):] }

// otherKeywords returns the arguments that "**" took.
func (c *call) otherKeywords() *value.Dict {
	others := c.kwargs.Clone()
	for _, name := range c.fn.params {
		others.Delete(name)
	}
	return others
}
