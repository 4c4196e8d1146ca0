package jinja

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/value"
)

// A merger lays dictionaries over one another.
type merger struct {
	walk
	*session
	recursive bool
	lists     string
	// piles has each dictionary that under is filling, with the layers that it is made of, highest first.
	piles map[*dict][]*value.Dict
}

func newMerger(c *call) *merger {
	return &merger{
		session:   c.session,
		recursive: c.flag("recursive", false),
		lists:     c.option("list_merge", "replace", "keep", "append", "prepend", "append_rp", "prepend_rp"),
	}
}

func combine(c *call) any {
	m := newMerger(c)
	layers := flattened(nil, append([]any{c.self}, c.args...), 1, true, &m.walk)
	switch len(layers) {
	case 0:
		return newDict(nil)
	case 1:
		return shallowCopy(layers[0])
	}
	// From the right, as Ansible does: with mixed types the order shows.
	high := asDict(layers[len(layers)-1])
	for _, layer := range slices.Backward(layers[1 : len(layers)-1]) {
		high = m.under(asDict(layer), high)
	}
	m.orderPiles()
	return m.dicts(asDict(layers[0]), high)
}

// dicts returns a new dictionary of high laid over low.
func (m *merger) dicts(low, high *dict) *dict {
	m.down(length(low) + length(high))
	defer m.up()
	if equal(low, high) { // no list is doubled, and the keys take the later order
		return newDict(high.all())
	}
	changes := high
	if m.recursive || m.lists != "replace" {
		changes = newDict(high.all())
		m.hold(changes)
		for key, v := range high.all().All() {
			old, _ := low.get(key)
			changes.all().Set(key, m.member(old, v, m.dicts))
		}
	}
	if !low.isSealed() {
		return m.laidOver(low, changes)
	}
	merged := &dict{lazy: low.link(), entries: low.entries, newKeys: low.newKeys + low.lacks(changes.all())}
	merged.changes = m.laidOver(cmp.Or(low.changes, newDict(nil)), changes)
	m.pay(merged, 0, containerSize)
	return merged
}

// laidOver returns low updated with high, as a dictionary that is not raw.
func (m *merger) laidOver(low, high *dict) *dict {
	merged := m.extensible(low, high)
	merged.all().Update(high.all())
	if undefinedMember(low) == nil && undefinedMember(high) == nil {
		merged.checked = merged.len()
	}
	return m.made(merged).(*dict)
}

// extensible returns a copy of low to which high's entries can be set. In a loop
// that adds new keys to its last result, the copy shares that result's storage.
func (m *merger) extensible(low, high *dict) *dict {
	entries := low.all()
	shares := low.mayGrow && length(high) <= length(low)
	for key := range high.all().All() {
		if !shares {
			break
		}
		_, replaces := entries.Get(key)
		shares = !replaces
	}
	if shares {
		low.mayGrow = false
		low.owned = false
		return &dict{entries: entries.Successor(), lazy: lazy{mayGrow: true, paid: entries.Len()}}
	}
	merged := newDict(entries)
	merged.mayGrow = true
	merged.all().Grow(length(high))
	m.hold(merged)
	return merged
}

// under is dicts at a cost that depends on low alone, so that any number of
// layers take linear time. The keys of the result are in order only after orderPiles.
func (m *merger) under(low, high *dict) *dict {
	m.down(length(low))
	defer m.up()
	if equal(low, high) {
		return high
	}
	layers, begun := m.piles[high]
	if !begun {
		layers = []*value.Dict{high.all()}
		high = newDict(high.all())
		m.made(high)
	}
	m.spend(length(low) / itemsPerStep)
	for key, v := range low.all().All() {
		if over, ok := high.all().Get(key); ok {
			v = m.member(v, over, m.under)
		}
		high.all().Set(key, v)
	}
	if m.piles == nil {
		m.piles = map[*dict][]*value.Dict{}
	}
	m.piles[high] = append(layers, low.all())
	return high
}

// orderPiles puts the keys of lower layers first.
func (m *merger) orderPiles() {
	for pile, layers := range m.piles {
		ordered := value.NewDict()
		for _, layer := range slices.Backward(layers) {
			ordered.Update(layer)
		}
		ordered.Update(pile.all())
		pile.entries = ordered
	}
}

// member returns what a key that has low and then high comes to.
func (m *merger) member(low, high any, mergeDicts func(low, high *dict) *dict) any {
	switch {
	case m.recursive && is[*dict](low) && is[*dict](high):
		return mergeDicts(asDict(low), asDict(high))
	case is[*list](low) && is[*list](high) && m.lists == "append" && low.(*list).isSealed():
		return m.concatenateLists(low.(*list), high.(*list))
	case is[*list](low) && is[*list](high) && m.lists == "prepend" && low.(*list).isSealed():
		return m.concatenateLists(high.(*list), low.(*list))
	case is[*list](low) && is[*list](high) && m.lists != "replace":
		merged := m.mergeLists(items(low), items(high))
		// It is not held: the next layer's list replaces it, and the result holds the last.
		m.spend(len(merged) * slotSize / copiedBytesPerStep)
		m.allocated(len(merged) * slotSize)
		return newList(merged)
	}
	return high
}

func (m *merger) mergeLists(low, high []any) []any {
	how, dropRepeats := strings.CutSuffix(m.lists, "_rp")
	if dropRepeats {
		low = m.without(low, high)
	}
	checkItems(len(low) + len(high))
	switch how {
	case "append":
		return slices.Concat(low, high)
	case "prepend":
		return slices.Concat(high, low)
	}
	return slices.Clone(low)
}

// without returns the members of low that high lacks.
func (m *merger) without(low, high []any) []any {
	// A few members are found sooner by looking than by first making a set.
	if len(low) <= sharedFrom {
		m.spend(len(low) * len(high) / comparisonsPerStep)
		return keeping(low, func(v any) bool { return newList(high).index(v) < 0 })
	}
	m.spend(len(high) / itemsPerStep)
	inHigh := newSet(high)
	return keeping(low, func(v any) bool { return !inHigh.has(v) })
}
