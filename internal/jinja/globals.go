package jinja

import (
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

func globalFunctions() table {
	query := tolerant("* wantlist? errors? **", func(c *call) any { return runLookup(c, true) })
	return table{
		"range":     def("*", makeRange),
		"dict":      def("* **", func(c *call) any { return ownDict(dictFromArguments(c)) }),
		"namespace": def("* **", func(c *call) any { return &namespace{dictFromArguments(c)} }),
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

func makeRange(c *call) any {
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

// dictFromArguments reads a mapping or a list of pairs, then keywords, as Python's dict does.
func dictFromArguments(c *call) *value.Dict {
	d := value.NewDict()
	switch {
	case len(c.args) > 1:
		failf("%s() takes at most 1 positional argument, and got %d", c.fn.name, len(c.args))
	case len(c.args) == 0:
	case is[*dict](c.args[0]):
		d = asDict(c.args[0]).all().Clone()
	default:
		for i, member := range items(c.args[0]) {
			pair := items(member)
			if len(pair) != 2 {
				failf("dictionary update sequence element #%d has length %d; 2 is required", i, len(pair))
			}
			d.Set(hashable(pair[0]), pair[1])
		}
	}
	d.Update(c.kwargs)
	return d
}

type namespace struct{ attrs *value.Dict }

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

func newJoiner(c *call) any {
	var next any = ""
	return &builtin{kind: functionKind, name: "joiner", run: func(*call) (v any) {
		v, next = next, c.argOr("sep", ", ")
		return v
	}}
}

func runLookup(c *call, wantList bool) any {
	if len(c.args) == 0 || c.Env.Lookup == nil {
		failf("%s", choose(len(c.args) == 0, "a lookup needs a name", "no lookups are available here"))
	}
	name := asString(c.args[0])
	// first_found is given guesses, of which some may be undefined.
	w := walk{dropUndefined: name[strings.LastIndexByte(name, '.')+1:] == "first_found"}
	terms := w.exportItems(c.args[1:]).([]any)
	options := w.export(ownDict(c.otherKeywords())).(*value.Dict)

	inner := &Call{c.Context}
	inner.Vars, inner.caller = c.vars, c.session
	results, err := c.Env.Lookup(inner, name, terms, options)
	if err != nil {
		return failedLookup(c, name, err, wantList)
	}
	found := c.wrap(results).(*list)
	switch {
	case wantList || len(results) == 0:
		return found
	case len(results) == 1:
		return found.at(0)
	case slices.ContainsFunc(found.all(), func(v any) bool { return !is[string](v) }):
		return found
	}
	return join(mapSlice(found.all(), asString), ",")
}

func failedLookup(c *call, name string, err error, wantList bool) any {
	mode := c.string("errors", "strict")
	fatal := errors.Is(err, errLimit) || c.Ctx != nil && c.Ctx.Err() != nil
	if _, undefined := errors.AsType[*UndefinedError](err); undefined || fatal {
		return c.undefinedOrFail(err)
	}
	switch mode {
	case "ignore":
	case "warn":
		c.warnf("The lookup plugin '%s' failed: %v", name, err)
	default:
		failf("The lookup plugin '%s' failed: %w", name, err)
	}
	return choose[any](wantList, newList(nil), nil)
}
