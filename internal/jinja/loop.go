package jinja

import (
	"slices"

	"github.com/drover/drover/internal/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// loop is the variable of that name.
type loop struct {
	stmt         *syntax.For
	outer        *frame
	items        []any
	index, depth int
	lastChanged  any
}

func (f *frame) execFor(s *syntax.For, over any, depth int) {
	inner := f.child()
	l := &loop{stmt: s, outer: f, items: inner.loopItems(s, over), depth: depth}
	for ; l.index < len(l.items); l.index++ {
		f.spend(1)
		inner.locals = append(inner.locals[:0], binding{"loop", l})
		f.at = place{f.source, s.SourceLine()}
		inner.assign(s.Target, l.items[l.index])
		inner.exec(s.Body)
		if live, ok := over.(*list); ok && s.Filter == nil {
			l.items = live.all() // as in Python, a loop sees what its body does to the list
		}
	}
	if l.index == 0 {
		inner.locals = nil
		inner.exec(s.Else)
	}
}

func (f *frame) loopItems(s *syntax.For, over any) []any {
	all := items(over)
	if s.Filter == nil {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(v any) bool {
		f.spend(1)
		f.assign(s.Target, v)
		return !truthy(f.eval(s.Filter))
	})
}

func (*loop) typeName() string { return "LoopContext" }

func (l *loop) attr(name string) (any, bool) {
	i, n := l.index, len(l.items)
	switch name {
	case "index":
		return i + 1, true
	case "index0":
		return i, true
	case "revindex":
		return n - i, true
	case "revindex0":
		return n - i - 1, true
	case "first":
		return i == 0, true
	case "last":
		return i == n-1, true
	case "length":
		return n, true
	case "depth":
		return l.depth, true
	case "depth0":
		return l.depth - 1, true
	case "previtem":
		return item(tuple(l.items), choose(i > 0, i-1, n))
	case "nextitem":
		return item(tuple(l.items), i+1)
	}
	return nil, false
}

func (l *loop) call(s *scope, args []any, kwargs *value.Dict) (result any) {
	if !l.stmt.Recursive || len(args) != 1 || kwargs.Len() > 0 {
		failf("loop() takes one argument, and needs a loop marked 'recursive'")
	}
	defer s.leave(s.enter(), &result)
	f := l.outer.child()
	f.out = &output{}
	f.execFor(l.stmt, args[0], l.depth+1)
	return f.out.result()
}

func loopMethods() table {
	return table{
		"cycle": def("*", func(c *call) any {
			if len(c.args) == 0 {
				failf("no items for cycling given")
			}
			return c.args[c.self.(*loop).index%len(c.args)]
		}),
		"changed": def("*", func(c *call) any {
			l := c.self.(*loop)
			changed := !equal(l.lastChanged, tuple(c.args))
			l.lastChanged = tuple(c.args)
			return changed
		}),
	}
}
