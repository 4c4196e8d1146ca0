package jinja

import (
	"math"
	"reflect"
	"slices"

	"github.com/drover/drover/internal/value"
)

// set_fact builds a value by adding to it once for each item: l + [item], or d | combine({item: 1}). Each
// is a render of its own, so the value is a variable, and sealed. A container that adds to a sealed value
// stays raw and keeps the additions beside it, until they are exported together or all members are needed.

// An addition is the members around those of a sealed list. Its lists are not raw, and are never edited.
type addition struct{ before, after *list }

func (a *addition) first() []any {
	if a == nil {
		return nil
	}
	return a.before.items
}

func (a *addition) last() []any {
	if a == nil {
		return nil
	}
	return a.after.items
}

// isSealed reports whether l still shows a sealed list, with or without additions.
func (l *list) isSealed() bool {
	if !l.raw || l.from == nil {
		return false
	}
	size, sealed := value.SealedList(l.items)
	return sealed && isModest(size)
}

// isSealed reports whether d still shows a sealed dictionary, with or without changes.
func (d *dict) isSealed() bool {
	entries, _ := d.entries.(*value.Dict)
	size, sealed := entries.Sealed()
	return sealed && d.raw && d.from != nil && isModest(size)
}

// isModest is false near the limit on a result, where it matters which part is the largest. Only a walk tells that.
func isModest(size value.Size) bool { return structureOf(size)+size.Text < maxMemory/2 }

// link returns the state for a container that has the same members as z's, so that a change to one of them shows in both.
func (z *lazy) link() lazy {
	if z.read == nil {
		z.read = map[any]any{}
	}
	z.linked = true
	return lazy{raw: true, stored: z.stored, linked: true, from: z.from, read: z.read}
}

// addedTo returns before + l + after for a sealed l.
func (s *session) addedTo(l, before, after *list) *list {
	sum := &list{lazy: l.link(), items: l.items, added: &addition{newList(nil), newList(nil)}}
	if l.added != nil {
		*sum.added = *l.added
	}
	// An operand that is l itself is no longer raw after this.
	if before.len() > 0 {
		sum.added.before = s.joinLists(before, sum.added.before)
	}
	if after.len() > 0 {
		sum.added.after = s.joinLists(sum.added.after, after)
	}
	s.pay(sum, 0, containerSize)
	return sum
}

// flatten makes the additions part of items, which are wrapped.
func (l *list) flatten() {
	s := l.from
	size := l.len()
	s.reserve(size * slotSize)
	*l = *newList(slices.Concat(l.added.first(), l.items, l.added.last()))
	l.paid = size
	s.pay(l, size*slotSize/copiedBytesPerStep, 0)
}

// lacks returns how many keys of other d does not have.
func (d *dict) lacks(other *value.Dict) (n int) {
	for key := range other.All() {
		n += choose(d.has(key), 0, 1)
	}
	return n
}

// set gives key a value in d itself.
func (d *dict) set(key, v any) {
	if !d.isSealed() {
		d.edit().Set(key, v)
		return
	}
	d.link()
	if d.changes == nil {
		d.changes = newDict(nil)
	}
	d.newKeys += choose(d.has(key), 0, 1)
	d.changes.edit().Set(key, v)
}

func (w *walk) exportAdded(l *list) any {
	size, _ := value.SealedList(l.items)
	before := w.exportItems(l.added.first()).([]any)
	w.passSealed(size)
	after := w.exportItems(l.added.last()).([]any)
	return value.JoinLists(before, l.items, after)
}

// exportChanged exports a sealed dictionary at the cost of what differs in it, if it can.
func (w *walk) exportChanged(d *dict) (any, bool) {
	if !d.isSealed() {
		return nil, false
	}
	base := d.entries.(*value.Dict)
	changes, ok := d.differences()
	if !ok {
		return nil, false
	}
	if changes.Len() == 0 {
		v, _ := w.resolve(d.from, base)
		return v, true
	}
	from := w.members
	size, _ := base.Sealed()
	w.passSealed(size)
	exported := w.exportEntries(changes)
	changed := base.With(exported)
	if exported.Len() < changes.Len() { // Some are omit, which takes a key out.
		for key := range changes.All() {
			if _, kept := exported.Get(key); !kept {
				changed.Delete(key)
			}
		}
		if w.members-from > value.SealedFrom {
			changed.Seal()
		}
	}
	return changed, true
}

// differences returns the entries in which a raw dictionary differs from its *value.Dict, if it can tell.
func (d *dict) differences() (*value.Dict, bool) {
	changes := value.NewDict()
	for key, member := range d.read {
		if is[printedKey](key) {
			return nil, false
		}
		if stored, _ := d.entries.Get(key); !isAsRead(member, stored) {
			changes.Set(key, member)
		}
	}
	if d.changes != nil {
		changes.Update(d.changes.all())
	}
	return changes, true
}

// keptAsRead reports whether the members that were read from a raw list are as they were.
func (l *list) keptAsRead() bool {
	for i, member := range l.read {
		if !isAsRead(member, l.items[i.(int)]) {
			return false
		}
	}
	return true
}

// isAsRead reports whether a member that was read is what reading it again would give. A scope evaluates a template only once.
func isAsRead(member, stored any) bool {
	return is[*Template](stored) && !needsWrap(member) || shows(member, stored)
}

// shows reports whether v is certain to be a canonical value, wrapped, with nothing changed.
func shows(v, stored any) bool {
	switch x := v.(type) {
	case *list:
		items, ok := stored.([]any)
		if x.raw {
			return ok && x.added == nil && identical(x.items, items) && x.keptAsRead()
		}
		return ok && slices.EqualFunc(x.items, items, shows)
	case *dict:
		entries, ok := stored.(*value.Dict)
		if !ok || x.len() != entries.Len() {
			return false
		}
		if x.raw {
			changes, known := x.differences()
			return identical(x.entries, entries) && known && changes.Len() == 0
		}
		return slices.EqualFunc(x.keys(), entries.Keys(), identical) && slices.EqualFunc(valuesOf(x.all()), valuesOf(entries), shows)
	}
	return identical(v, stored)
}

func valuesOf(d *value.Dict) []any {
	values := make([]any, 0, d.Len())
	for _, v := range d.All() {
		values = append(values, v)
	}
	return values
}

// identical reports, in constant time, whether two canonical values are the very same. Equal
// texts at two addresses are not, since one of them may be a !vault value.
func identical(a, b any) bool {
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return ok && len(x) == len(y) && textAddress(x) == textAddress(y)
	case float64:
		y, ok := b.(float64)
		return ok && math.Float64bits(x) == math.Float64bits(y)
	case []any:
		y, ok := b.([]any)
		return ok && sameSlice(x, y)
	case []byte:
		y, ok := b.([]byte)
		return ok && sameSlice(x, y)
	}
	return a == nil && b == nil || a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func sameSlice[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
