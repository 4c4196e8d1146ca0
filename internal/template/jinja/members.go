package jinja

import (
	"slices"

	"github.com/drover/drover/internal/value"
)

// isIndexed reports whether v is a kind of member that the index of a sealed list can find.
func isIndexed(v any) bool { return is[string](v) || is[int](v) }

// has reports whether a member equals v. It evaluates none beyond that one.
func (l *list) has(v any) bool {
	if !isIndexed(v) || l.names != nil {
		return l.index(v) >= 0
	}
	holds, sealed := value.Holds(l.items, v)
	switch {
	case !sealed:
		return l.index(v) >= 0
	case l.added == nil:
		return holds
	}
	return l.added.before.has(v) || holds || l.added.after.has(v)
}

// addedOnce returns the members of v and then more, without those whose key came before, in the time for
// what is added to a sealed list. It returns nil if that list has repeats, or if any member is no string or int.
func (s *session) addedOnce(v any, more []any, fold func(string) string) *list {
	l, ok := v.(*list)
	if !ok || !l.isSealed() || len(l.added.first()) > 0 {
		return nil
	}
	more = slices.Concat(l.added.last(), more)
	if slices.ContainsFunc(more, func(member any) bool { return !isIndexed(member) }) {
		return nil
	}
	has := value.Distinct(l.items, fold)
	if has == nil {
		return nil
	}
	var seen set
	fresh := keeping(more, func(key any) bool {
		if text, ok := key.(string); ok && fold != nil {
			key = fold(text)
		}
		return !has(key) && seen.add(key)
	})
	checkItems(len(l.items) + len(fresh))
	s.spend(len(more) / itemsPerStep)
	return s.addedTo(&list{lazy: l.link(), items: l.items}, newList(nil), newList(fresh))
}

// union spares a pass over a sealed list that starts with a string. A union of integers has an order of its own.
func union() *builtin {
	b := setOperation(func(inA, inB bool) bool { return true }, (*intSet).union)
	inFull := b.run
	b.run = func(c *call) any {
		if l, ok := c.self.(*list); ok && l.isSealed() && is[string](l.items[0]) {
			if all := c.addedOnce(l, items(c.arg("b")), nil); all != nil {
				return all
			}
		}
		return inFull(c)
	}
	return b
}
