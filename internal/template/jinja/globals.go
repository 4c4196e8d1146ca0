package jinja

import (
	"errors"

	"github.com/drover/drover/internal/value"
)

func globalFunctions() table {
	query := tolerant("* wantlist? errors? **", func(c *call) any { return runLookup(c, true) })
	return table{
		"range":     def("*", newRange),
		"dict":      def("* **", makeDict),
		"namespace": def("* **", func(c *call) any { return newNamespace(c) }),
		"cycler":    def("*", newCycler),
		"joiner":    def("sep?", newJoiner),
		"now":       def("utc? fmt?", now),
		"undef": def("hint?", func(c *call) any {
			return c.undefinedf("%s", c.string("hint", "Mandatory variable has not been overridden"))
		}),
		"lookup": tolerant("* wantlist? errors? **", func(c *call) any { return runLookup(c, c.flag("wantlist", false)) }),
		"query":  query,
		"q":      query,
	}
}

func newRange(c *call) any {
	r := rangeOf(c)
	if times(r.len(), slotSize) > largeRender {
		c.takeTurn() // now, since whatever lists it takes the memory before it is counted
	}
	return r
}

func rangeOf(c *call) rangeValue {
	switch n := mapSlice(c.args, asInt); {
	case len(n) == 1:
		return rangeValue{0, n[0], 1}
	case len(n) == 2:
		return rangeValue{n[0], n[1], 1}
	case len(n) == 3 && n[2] != 0:
		return rangeValue{n[0], n[1], n[2]}
	}
	panic(failure{errors.New("range() takes 1 to 3 integers, and a step that is not zero")})
}

func makeDict(c *call) any {
	var from *dict
	if len(c.args) == 1 {
		from, _ = c.args[0].(*dict)
	}
	if from == nil || !from.isSealed() {
		return ownDict(dictFromArguments(c))
	}
	from.link()
	d := shallowCopy(from).(*dict)
	for key, v := range c.kwargs.All() {
		d.set(key, v)
	}
	c.pay(d, 0, containerSize)
	if d.changes != nil {
		c.made(d.changes)
	}
	return d
}

// dictFromArguments reads a mapping or a list of pairs, then keywords, as Python's dict does.
func dictFromArguments(c *call) *value.Dict {
	if len(c.args) > 1 {
		failf("%s() takes at most 1 positional argument, and got %d", c.fn.name, len(c.args))
	}
	d := value.NewDict()
	if len(c.args) == 1 {
		d = dictOf(c.args[0])
	}
	d.Update(c.kwargs)
	return d
}

// dictOf returns a new dictionary made of a mapping or a list of pairs.
func dictOf(v any) *value.Dict {
	if d, ok := v.(*dict); ok {
		return d.all().Clone()
	}
	d := value.NewDict()
	for i, member := range items(v) {
		pair := items(member)
		if len(pair) != 2 {
			failf("dictionary update sequence element #%d has length %d; 2 is required", i, len(pair))
		}
		d.Set(hashable(pair[0]), pair[1])
	}
	return d
}

type namespace struct{ attrs *value.Dict }

func newNamespace(c *call) any {
	n := &namespace{dictFromArguments(c)}
	c.madeMembers(n, n.attrs.Len())
	return n
}

func (*namespace) typeName() string               { return "Namespace" }
func (n *namespace) attr(name string) (any, bool) { return n.attrs.Get(name) }

type cycler struct {
	items []any
	next  int
}

func newCycler(c *call) any {
	if len(c.args) == 0 {
		failf("cycler() needs at least one item")
	}
	return &cycler{items: c.args}
}

func (*cycler) typeName() string               { return "Cycler" }
func (y *cycler) attr(name string) (any, bool) { return y.items[y.next], name == "current" }

func cyclerMethods() table {
	return table{
		"next": def("", func(c *call) any {
			y := c.self.(*cycler)
			v := y.items[y.next]
			y.next = (y.next + 1) % len(y.items)
			return v
		}),
		"reset": def("", func(c *call) any {
			c.self.(*cycler).next = 0
			return nil
		}),
	}
}

// A joiner gives nothing when it is first called, and then its separator.
type joiner struct {
	separator any
	used      bool
}

func newJoiner(c *call) any { return &joiner{separator: c.argOr("sep", ", ")} }

func (*joiner) typeName() string        { return "function" }
func (*joiner) attr(string) (any, bool) { return nil, false }

func (j *joiner) call(_ *scope, args []any, kwargs *value.Dict) any {
	if len(args)+kwargs.Len() > 0 {
		failf("a joiner takes no arguments")
	}
	if !j.used {
		j.used = true
		return ""
	}
	return j.separator
}
