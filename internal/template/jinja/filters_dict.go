package jinja

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

func dictFilters() table {
	return table{
		"items":           onValue(func(v any) any { return newList(asDict(v).pairs()) }),
		"dictsort":        def("case_sensitive? by? reverse?", dictSort),
		"dict2items":      def("key_name? value_name?", dictToItems),
		"items2dict":      def("key_name? value_name?", itemsToDict),
		"combine":         def("* recursive? list_merge?", combine),
		"extract":         tolerant("container morekeys?", extract),
		"subelements":     def("subelements skip_missing?", subelements),
		"rekey_on_member": def("key duplicates?", rekey),
	}
}

// option returns a string argument that must be one of choices, of which the first is the default.
func (c *call) option(name string, choices ...string) string {
	s := c.string(name, choices[0])
	if !slices.Contains(choices, s) {
		failf("%s must be one of %s, not %s", name, strings.Join(choices, ", "), repr(s))
	}
	return s
}

func dictSort(c *call) any {
	key := c.keyGetter(choose(c.option("by", "key", "value") == "key", 0, 1), nil)
	return newList(sortedBy(asDict(c.self).pairs(), key, c.flag("reverse", false)))
}

func itemNames(c *call) (key, val any) {
	return hashable(c.argOr("key_name", "key")), hashable(c.argOr("value_name", "value"))
}

func dictToItems(c *call) any {
	key, val := itemNames(c)
	return newList(mapSlice(asDict(c.self).pairs(), func(pair any) any {
		return entry(key, pair.(tuple)[0], val, pair.(tuple)[1])
	}))
}

func asList(v any) []any {
	if !isSequence(v) {
		wrongType(v, "a list")
	}
	return items(v)
}

func requiredKey(d, key any) any {
	v, ok := asDict(d).get(key)
	if !ok {
		failf("a dictionary in the list lacks the key %s", repr(key))
	}
	return v
}

func itemsToDict(c *call) any {
	key, val := itemNames(c)
	d := value.NewDict()
	for _, member := range asList(c.self) {
		d.Set(hashable(requiredKey(member, key)), requiredKey(member, val))
	}
	return ownDict(d)
}

func extract(c *call) any {
	v := c.getItem(c.arg("container"), c.self)
	more := c.arg("morekeys")
	if more == nil {
		return v
	}
	for _, key := range items(choose[any](is[*list](more), more, tuple{more})) {
		v = c.getItem(v, key)
	}
	return v
}

// membersOrValues returns the members of a list or the values of a mapping.
func membersOrValues(v any) []any {
	if d, ok := v.(*dict); ok {
		return dictValues(d)
	}
	return asList(v)
}

func dictValues(d *dict) []any {
	return mapSlice(d.pairs(), func(pair any) any { return pair.(tuple)[1] })
}

func subelements(c *call) any {
	path := c.arg("subelements")
	if dotted, ok := path.(string); ok {
		path = stringList(strings.Split(dotted, "."))
	}
	var pairs []any
	for _, member := range membersOrValues(c.self) {
		for _, v := range nestedList(member, asList(path), c.flag("skip_missing", false)) {
			pairs = append(pairs, tuple{member, v})
		}
		checkItems(len(pairs))
	}
	return newList(pairs)
}

func nestedList(v any, path []any, skipMissing bool) []any {
	for _, key := range path {
		if skipMissing && !contains(asDict(v), key) {
			return nil
		}
		v = requiredKey(v, key)
	}
	return asList(v)
}

func rekey(c *call) any {
	overwrite := c.option("duplicates", "error", "overwrite") == "overwrite"
	d := value.NewDict()
	for _, member := range membersOrValues(c.self) {
		key := hashable(requiredKey(member, c.arg("key")))
		if _, taken := d.Get(key); taken && !overwrite {
			failf("the key %s is not unique", repr(key))
		}
		d.Set(key, member)
	}
	return ownDict(d)
}
