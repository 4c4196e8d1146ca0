package jinja

import (
	"math"

	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// loop is the variable of that name.
type loop struct {
	stmt         *syntax.For
	outer        *frame
	index, depth int
	lastChanged  any

	live   *list // what is looped over, if the body can change it
	source []any
	tested int   // how much of source the loop's filter has seen
	items  []any // what it let through, or all of source if there is no filter
}

func (f *frame) execFor(s *syntax.For, over any, depth int) {
	inner := f.child()
	l := &loop{stmt: s, outer: f, source: items(over), depth: depth}
	l.live, _ = over.(*list)
	if l.live == nil {
		f.pay(l, 0, len(l.source)*2*slotSize) // its items were listed for it
	}
	// As in Jinja, the else part runs unless some turn has got to the end of the body.
	completed := false
	for ; l.reach(l.index + 1); l.index++ {
		f.spend(1)
		inner.locals = append(inner.locals[:0], binding{"loop", l})
		f.at = place{f.source, s.SourceLine()}
		inner.assign(s.Target, l.items[l.index])
		inner.exec(s.Body)
		jump := f.jump
		f.jump = nil
		completed = completed || jump == nil
		if jump != nil && jump.Break {
			break
		}
	}
	if !completed {
		inner.locals = nil
		inner.exec(s.Else)
	}
}

// reach reports whether the loop has n items. It looks no further than it must:
// a filter sees what earlier turns did, which is how templates leave a loop early.
func (l *loop) reach(n int) bool {
	if l.live != nil {
		l.source = l.live.all()
	}
	if l.stmt.Filter == nil {
		l.items = l.source
		return len(l.items) >= n
	}
	for len(l.items) < n && l.tested < len(l.source) {
		v := l.source[l.tested]
		if l.tested++; l.admits(v) {
			l.items = append(l.items, v)
		}
	}
	return len(l.items) >= n
}

func (l *loop) admits(v any) bool {
	f := l.outer.child()
	m := f.enter()
	f.at = place{f.source, l.stmt.SourceLine()}
	f.assign(l.stmt.Target, v)
	admitted := truthy(f.eval(l.stmt.Filter))
	f.restore(m)
	return admitted
}

func (l *loop) len() int {
	l.reach(math.MaxInt)
	return len(l.items)
}

func (*loop) typeName() string { return "LoopContext" }

func (l *loop) attr(name string) (any, bool) {
	i := l.index
	switch name {
	case "index":
		return i + 1, true
	case "index0":
		return i, true
	case "revindex":
		return l.len() - i, true
	case "revindex0":
		return l.len() - i - 1, true
	case "first":
		return i == 0, true
	case "last":
		return !l.reach(i + 2), true
	case "length":
		return l.len(), true
	case "depth":
		return l.depth, true
	case "depth0":
		return l.depth - 1, true
	case "previtem":
		return item(tuple(l.items), choose(i > 0, i-1, len(l.items)))
	case "nextitem":
		l.reach(i + 2)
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
	return f.finished(f.out)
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
