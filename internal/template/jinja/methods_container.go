package jinja

import (
	"math"
	"slices"

	"github.com/drover/drover/internal/value"
)

func tupleMethods() table {
	return table{
		"index": def("value start? stop?", func(c *call) any {
			r := sliceIndexes(length(c.self), c.arg("start"), c.arg("stop"), nil)
			if l, ok := c.self.(*list); ok && l.names != nil && r.len() == l.len() {
				return indexOf(l, c.arg("value"))
			}
			return r.start + indexOf(newList(items(c.self)[r.start:max(r.start, r.stop)]), c.arg("value"))
		}),
		"count": def("value", func(c *call) any {
			n := 0
			for _, v := range items(c.self) {
				n += choose(equal(v, c.arg("value")), 1, 0)
			}
			return n
		}),
	}
}

func indexOf(l *list, v any) int {
	i := l.index(v)
	if i < 0 {
		failf("the value is not in list")
	}
	return i
}

// editing declares a method that gives a list new members and returns None.
func editing(signature string, edit func(c *call, members []any) []any) *builtin {
	return def(signature, func(c *call) any {
		l := c.self.(*list).edit()
		l.items = edit(c, l.items)
		checkItems(len(l.items))
		return nil
	})
}

func listMethods() table {
	return table{
		"append": def("object", listAppend),
		"extend": def("iterable", listExtend),
		"clear":  editing("", func(*call, []any) []any { return nil }),
		"insert": editing("index object", func(c *call, m []any) []any {
			return slices.Insert(m, sliceIndexes(len(m), c.arg("index"), nil, nil).start, c.arg("object"))
		}),
		"remove": editing("value", func(c *call, m []any) []any {
			i := indexOf(newList(m), c.arg("value"))
			return slices.Delete(m, i, i+1)
		}),
		"reverse": editing("", func(_ *call, m []any) []any { return reversed(m) }),
		"sort": editing("reverse?", func(c *call, m []any) []any {
			return sortedBy(m, func(v any) any { return v }, c.flag("reverse", false))
		}),
		"pop": def("index?", func(c *call) any {
			l := c.self.(*list).edit()
			i := listIndex(c, len(l.items))
			v := l.items[i]
			if i == 0 {
				l.items[0] = nil
				l.items = l.items[1:]
			} else {
				l.items = slices.Delete(l.items, i, i+1)
			}
			return v
		}),
		"copy": onValue(shallowCopy),
	}
}

func listAppend(c *call) any {
	l := c.self.(*list)
	checkItems(l.len() + 1)
	if l.isSealed() {
		l.added = c.addedTo(l, newList(nil), newList([]any{c.arg("object")})).added
		return nil
	}
	checked := l.checked
	l.items = append(l.edit().items, c.arg("object"))
	l.checked = checked
	return nil
}

// listExtend, like dictUpdate, stops at the first undefined member and keeps those before it.
func listExtend(c *call) any {
	l, more := c.self.(*list).edit(), items(c.arg("iterable"))
	checkItems(len(l.items) + len(more))
	for _, v := range more {
		l.items = append(l.items, defined(v))
	}
	return nil
}

func listIndex(c *call, n int) int {
	i := c.int("index", -1)
	if i < -n || i >= n {
		failf("list index out of range")
	}
	return (i + n) % n
}

func reversed[T any](members []T) []T {
	members = slices.Clone(members)
	slices.Reverse(members)
	return members
}

// sortedBy returns members in the stable order of their keys.
func sortedBy(members []any, key func(any) any, reverse bool) []any {
	keyed := mapSlice(members, func(v any) [2]any { return [2]any{key(v), v} })
	slices.SortStableFunc(keyed, func(a, b [2]any) int {
		var w walk
		return w.order("<", a[0], b[0]) * choose(reverse, -1, 1)
	})
	return mapSlice(keyed, func(pair [2]any) any { return pair[1] })
}

func dictMethods() table {
	return table{
		"keys":   onValue(func(v any) any { return newList(asDict(v).keys()) }),
		"items":  onValue(func(v any) any { return newList(asDict(v).pairs()) }),
		"values": onValue(func(v any) any { return newList(dictValues(asDict(v))) }),
		"copy":   onValue(shallowCopy),
		"get": def("key default?", func(c *call) any {
			v, ok := asDict(c.self).get(c.arg("key"))
			return choose(ok, v, c.arg("default"))
		}),
		"update": def("* **", dictUpdate),
		"clear": onValue(func(v any) any {
			*asDict(v) = *newDict(nil)
			return nil
		}),
		"setdefault": def("key default?", dictSetDefault),
		"pop":        def("key default?", dictPop),
		"popitem":    onValue(dictPopItem),
		"fromkeys": def("iterable value?", func(c *call) any {
			d := value.NewDict()
			for _, key := range items(c.arg("iterable")) {
				d.Set(hashable(key), c.arg("value"))
			}
			return ownDict(d)
		}),
	}
}

func dictUpdate(c *call) any {
	d := asDict(c.self)
	if !d.isSealed() {
		d.all() // Its templates come before those of the argument.
	}
	for key, v := range dictFromArguments(c).All() {
		d.set(key, defined(v))
	}
	if d.changes != nil {
		c.made(d.changes)
	}
	return nil
}

func dictSetDefault(c *call) any {
	if v, ok := asDict(c.self).get(c.arg("key")); ok {
		return v
	}
	asDict(c.self).edit().Set(c.arg("key"), c.arg("default"))
	return c.arg("default")
}

func dictPop(c *call) any {
	v, ok := takeKey(asDict(c.self).edit(), hashable(c.arg("key")))
	if !ok && !c.has("default") {
		failf("there is no key %s", repr(c.arg("key")))
	}
	return choose(ok, v, c.arg("default"))
}

func dictPopItem(d any) any {
	entries := asDict(d).edit()
	if entries.Len() == 0 {
		failf("the dictionary is empty")
	}
	key := entries.LastKey()
	v, _ := takeKey(entries, key)
	return tuple{key, v}
}

func numberMethods() table {
	return table{
		"bit_length": onValue(func(v any) int { return asBig(v).BitLen() }),
		"is_integer": onValue(func(v any) bool { return math.Mod(asFloat(v), 1) == 0 }),
	}
}
