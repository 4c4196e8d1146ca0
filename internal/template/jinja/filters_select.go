package jinja

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

// selectionFilters look at each member of a list, or at one attribute of each.
func selectionFilters() table {
	return table{
		"map":    tolerant("* **", mapFilter),
		"select": selector(true, false), "selectattr": selector(true, true),
		"reject": selector(false, false), "rejectattr": selector(false, true),
		"min": extreme("<"), "max": extreme(">"),
		"sort":    def("reverse? case_sensitive? attribute?", sortFilter),
		"unique":  def("case_sensitive? attribute?", unique),
		"groupby": def("attribute default? case_sensitive?", groupBy),
		"sum":     def("attribute? start?", sum),
		"join": def("d? attribute?", func(c *call) any {
			get := c.getter(c.arg("attribute"), nil)
			members := items(c.self)
			c.spend(len(members) / (2 * itemsPerStep))
			return join(texts(members, func(v any) string { return str(get(v)) }), str(c.argOr("d", "")))
		}),
	}
}

// getter returns a function that follows a dotted path, such as a.0.b, from a member.
func (c *call) getter(attribute, fallback any) func(any) any {
	var path []any
	if dotted, ok := attribute.(string); ok {
		path = mapSlice(strings.Split(dotted, "."), indexOrName)
	} else if attribute != nil {
		path = []any{attribute}
	}
	return func(v any) any {
		for _, key := range path {
			if v = c.getItem(v, key); fallback != nil && isUndefined(v) {
				v = fallback
			}
		}
		return v
	}
}

// keyGetter is getter for comparing, which ignores case unless told not to.
func (c *call) keyGetter(attribute, fallback any) func(any) any {
	get := c.getter(attribute, fallback)
	if c.flag("case_sensitive", false) {
		return get
	}
	return func(v any) any {
		key := get(v)
		if s, ok := key.(string); ok {
			return c.made(lower(s))
		}
		return key
	}
}

// members returns the subject's members. Like Jinja, it takes any false value as empty.
func (c *call) members() []any {
	if !truthy(c.self) {
		return nil
	}
	return items(c.self)
}

func mapFilter(c *call) any {
	members := c.members()
	if len(c.args) == 0 {
		if !c.has("attribute") || c.kwargs.Len() > choose(c.has("default"), 2, 1) {
			failf("map takes the name of a filter, or attribute and default")
		}
		return c.made(newList(mapSlice(members, c.getter(c.arg("attribute"), c.arg("default")))))
	}
	return c.made(newList(mapSlice(members, c.applier(filterKind, c.args))))
}

// applier returns a function that applies the filter or test args[0] with the remaining arguments.
func (c *call) applier(kind string, args []any) func(any) any {
	var fn *builtin
	return func(v any) any {
		if fn == nil {
			fn = c.function(kind, asString(args[0]))
		}
		return c.invoke(fn, v, args[1:], c.kwargs)
	}
}

func selector(keep, byAttribute bool) *builtin {
	return tolerant("* **", func(c *call) any {
		args, get, test := c.args, c.getter(nil, nil), c.getter(nil, nil)
		if byAttribute {
			if len(args) == 0 {
				failf("the name of an attribute is missing")
			}
			get, args = c.getter(args[0], nil), args[1:]
		}
		if len(args) > 0 {
			test = c.applier(testKind, args)
		}
		return c.made(newList(keeping(c.members(), func(v any) bool { return truthy(test(get(v))) == keep })))
	})
}

func keeping(members []any, keep func(any) bool) []any {
	var kept []any
	for _, v := range members {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func extreme(op string) *builtin {
	return def("case_sensitive? attribute?", func(c *call) any {
		members, key := items(c.self), c.keyGetter(c.arg("attribute"), nil)
		if len(members) == 0 {
			return c.undefinedf("No aggregated item, sequence was empty.")
		}
		best := members[0]
		for _, v := range members[1:] {
			if compare(op, key(v), key(best)) {
				best = v
			}
		}
		return best
	})
}

func sortFilter(c *call) any {
	attributes := []any{c.arg("attribute")}
	if names, ok := attributes[0].(string); ok {
		attributes = stringList(strings.Split(names, ",")).items
	}
	getters := mapSlice(attributes, func(attribute any) func(any) any { return c.keyGetter(attribute, nil) })
	key := func(v any) any { return tuple(mapSlice(getters, func(get func(any) any) any { return get(v) })) }
	return newList(sortedBy(items(c.self), key, c.flag("reverse", false)))
}

func unique(c *call) any {
	if c.arg("attribute") == nil {
		if all := c.addedOnce(c.self, nil, choose(c.flag("case_sensitive", false), nil, lower)); all != nil {
			return all
		}
	}
	var seen set
	key := c.keyGetter(c.arg("attribute"), nil)
	if c.arg("attribute") == nil && slices.ContainsFunc(items(c.self), isMutable) {
		key = c.getter(nil, nil) // Ansible then compares members as they are, so case counts
	}
	return newList(keeping(items(c.self), func(v any) bool { return seen.add(key(v)) }))
}

func groupBy(c *call) any {
	key, label := c.keyGetter(c.arg("attribute"), c.arg("default")), c.getter(c.arg("attribute"), c.arg("default"))
	var groups []any
	for rest := sortedBy(items(c.self), key, false); len(rest) > 0; {
		first := key(rest[0])
		n := 1 + slices.IndexFunc(rest[1:], func(v any) bool { return !equal(key(v), first) })
		if n == 0 {
			n = len(rest)
		}
		groups, rest = append(groups, tuple{label(rest[0]), newList(slices.Clone(rest[:n]))}), rest[n:]
	}
	return newList(groups)
}

func sum(c *call) any {
	total, terms := c.argOr("start", 0), mapSlice(items(c.self), c.getter(c.arg("attribute"), nil))
	if is[string](total) {
		failf("strings cannot be summed; use join")
	}
	if is[*list](total) && !slices.ContainsFunc(terms, func(v any) bool { return !is[*list](v) }) {
		return newList(flattened(slices.Clone(items(total)), terms, 1, false, &walk{}))
	}
	height := len(c.held)
	var lost float64 // Python keeps what rounding takes from a sum of floats
	for _, v := range terms {
		next := c.keepOnly(height, c.operate("+", total, v))
		if f, ok := next.(float64); ok && f-f == 0 {
			a, b := asFloat(total), asFloat(v)
			lost += choose(a*a >= b*b, a-f+b, b-f+a)
		}
		total = next
	}
	if f, ok := total.(float64); ok {
		return f + lost
	}
	return total
}

// entry builds a small mapping from alternating keys and values.
func entry(pairs ...any) *dict { return ownDict(value.NewDict(pairs...)) }
