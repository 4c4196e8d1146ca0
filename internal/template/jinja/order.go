package jinja

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/drover/drover/internal/value"
)

// Something looks outside if it could see what a task has done to a machine, or could itself be seen:
// the controller's files, and code that is not this package's. The clock and chance are impure, but do not.

// An Order keeps a render from seeing that the work before it is not done.
type Order interface {
	// Ahead reports whether that work is not done.
	Ahead() bool
	// Await returns once it is. The render must end with its error.
	Await() error
	// Read is told of a file that the render has read ahead or, with no info, has not found. If it reports false, the render has to wait and read again.
	Read(name string, info fs.FileInfo) bool
}

// AwaitOrder is called before anything looks outside.
func (c Context) AwaitOrder() error {
	if c.Order == nil {
		return nil
	}
	return c.Order.Await()
}

// outside declares that a builtin looks outside, which makes it impure too.
func outside(b *builtin) *builtin {
	run := b.run
	b.outside = true
	b.run = func(c *call) any {
		check(c.AwaitOrder())
		return run(c)
	}
	return impure(b)
}

// MayLookOutside reports whether evaluating the canonical value v could look outside, itself or through
// the variables that it reads. It evaluates nothing, and answers true where it cannot tell.
func (c Context) MayLookOutside(v any) bool {
	return (&outlook{Context: c, seen: map[string]bool{}}).of(v)
}

type outlook struct {
	Context
	seen map[string]bool // the variables that have been followed
}

func (o *outlook) of(v any) bool {
	if _, resolved := value.Measure(v, 0); resolved {
		return false // It is a scalar, or sealed.
	}
	switch v := v.(type) {
	case *Template:
		return o.ofTemplate(v)
	case []any:
		return slices.ContainsFunc(v, o.of)
	case *value.Dict:
		for key, member := range v.All() {
			if o.of(key) || o.of(member) {
				return true
			}
		}
	case Scoped, ScopedMapping:
		return true // Any of its members may be read.
	}
	return false
}

func (o *outlook) ofTemplate(t *Template) bool {
	tree, err := t.compile()
	if err != nil {
		return false
	}
	looksUp := func(name string) bool { return name == "lookup" || name == "query" || name == "q" }
	if slices.ContainsFunc(tree.Variables, looksUp) || len(tree.Loads) > 0 {
		return true
	}
	if o.anyFunction(filterKind, tree.Filters) || o.anyFunction(testKind, tree.Tests) {
		return true
	}
	if slices.ContainsFunc(tree.Filters, callsByName) && slices.ContainsFunc(tree.Variables, o.namesFunction) {
		return true
	}
	return slices.ContainsFunc(tree.Variables, o.ofVariable)
}

// namesFunction reports whether a variable may be the name of a filter or test that looks outside.
func (o *outlook) namesFunction(variable string) bool {
	if o.Vars == nil {
		return false
	}
	v, _ := o.Vars.Var(variable)
	name, isText := v.(string)
	return isText && (o.anyFunction(filterKind, []string{name}) || o.anyFunction(testKind, []string{name}))
}

func callsByName(filter string) bool {
	fn := builtins().filters[filter]
	return fn != nil && slices.Contains([]string{"map", "select", "reject", "selectattr", "rejectattr"}, fn.name)
}

func (o *outlook) anyFunction(kind string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		fn := builtins().find(o.Env, kind, name)
		if fn != nil && (fn.outside || fn.ofHost) {
			return true
		}
		if o.Env == nil || o.Env.Foreign == nil {
			return false
		}
		foreign, _ := o.Env.Foreign.Function(cmp.Or(o.Ctx, context.Background()), kind, name, fn != nil)
		return foreign != nil // Using one that cannot be found only fails.
	})
}

func (o *outlook) ofVariable(name string) bool {
	if o.seen[name] || o.Vars == nil {
		return false
	}
	o.seen[name] = true
	v, _ := o.Vars.Var(name)
	return o.of(v)
}
