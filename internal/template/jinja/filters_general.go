package jinja

import (
	"slices"

	"github.com/drover/drover/internal/value"
)

// generalFilters are those of community.general that roles use most, which have no short names.
func generalFilters() table {
	return table{
		"counter":         onValue(counter),
		"dict":            onValue(dictOfPairs),
		"dict_kv":         def("key", func(c *call) any { return entry(hashable(c.arg("key")), c.self) }),
		"groupby_as_dict": def("attribute", groupByAsDict),
		"lists_mergeby":   def("* recursive? list_merge?", listsMergeBy),
	}
}

func counter(v any) any {
	counts := value.NewDict()
	for _, member := range items(v) {
		seen, _ := counts.Get(hashable(member))
		n, _ := seen.(int)
		counts.Set(hashable(member), n+1)
	}
	return ownDict(counts)
}

func dictOfPairs(v any) any { return ownDict(dictOf(v)) }

func groupByAsDict(c *call) any {
	d := value.NewDict()
	for _, member := range asList(c.self) {
		key := hashable(requiredKey(member, c.arg("attribute")))
		if _, taken := d.Get(key); taken {
			failf("the key %s is not unique", repr(key))
		}
		d.Set(key, member)
	}
	return ownDict(d)
}

// listsMergeBy takes lists, or lists of lists, and then the key that tells their members apart.
func listsMergeBy(c *call) any {
	if len(c.args) == 0 || !is[string](c.args[len(c.args)-1]) {
		failf("the last argument must be the name of a key")
	}
	key, m := c.args[len(c.args)-1], newMerger(c)
	var lists [][]any
	for _, operand := range append([]any{c.self}, c.args[:len(c.args)-1]...) {
		if members := asList(operand); len(keeping(members, isSequence)) == len(members) {
			lists = append(lists, mapSlice(members, asList)...)
		} else {
			lists = append(lists, members)
		}
	}
	switch len(lists) {
	case 0:
		return newList(nil)
	case 1:
		return newList(slices.Clone(lists[0]))
	}
	merged := lists[len(lists)-1]
	for _, low := range slices.Backward(lists[:len(lists)-1]) {
		merged = m.byKey(slices.Concat(low, merged), key)
	}
	return newList(merged)
}

// byKey merges the members that agree on key, sorts them by it, and drops those without it.
func (m *merger) byKey(members []any, key any) []any {
	index := value.NewDict()
	for _, member := range members {
		if id, ok := asDict(member).get(key); ok {
			if earlier, ok := index.Get(hashable(id)); ok {
				member = m.dicts(asDict(earlier), asDict(member))
			}
			index.Set(hashable(id), member)
		}
	}
	return sortedBy(dictValues(ownDict(index)), func(v any) any { return requiredKey(v, key) }, false)
}
