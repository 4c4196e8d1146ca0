package jinja

import (
	"strings"

	"github.com/drover/drover/internal/value"
)

// Templates build long values by adding to them in a loop: ns.text ~ line, or
// ns.items + [item]. Copying the left side on each turn would make that quadratic,
// so a result gets room at its end, which the next turn fills. The older value
// still sees only its own length. A list that is added to at its front gets the room there.

// concatenate joins strings.
func (s *session) concatenate(parts []string) any {
	size, longest := 0, 0
	for _, part := range parts {
		size += len(part)
		longest = max(longest, len(part))
		checkText(size)
	}
	copied := false
	var v any = value.JoinText(parts, func() {
		s.reserve(size)
		copied = true
	})
	switch {
	case copied:
		return s.copied(v)
	case s.isMarkup(v): // Nothing was added to it.
		return s.copied(strings.Clone(v.(string)))
	}
	s.pay(v, (size-longest)/copiedBytesPerStep, size-longest)
	return v
}

// concatenateLists is a + b.
func (s *session) concatenateLists(a, b *list) *list {
	checkItems(a.len() + b.len())
	switch {
	case a.len() >= b.len() && a.isSealed():
		return s.addedTo(a, newList(nil), b)
	case b.len() > a.len() && b.isSealed():
		return s.addedTo(b, a, newList(nil))
	}
	return s.joinLists(a, b)
}

// joinLists returns a + b as a list that is not raw. Lists that share members must each copy them before they change.
func (s *session) joinLists(a, b *list) *list {
	left := a.all()
	right := b.all()
	size := len(left) + len(right)
	checkItems(size)
	undefinedMember(a) // which leaves only b's members for a check of the sum
	joined := &list{lazy: lazy{paid: size, checked: a.checked}}
	copied := size
	switch {
	case a.mayGrow && cap(left) >= size:
		a.mayGrow = false
		a.owned = false
		joined.items = append(left, right...)
		joined.mayGrow = true
		copied = len(right)
	case len(b.front) >= len(left) && len(left) > 0:
		joined.fillFront(b.front, left, size)
		b.front = nil
		copied = len(left)
	case len(right) > len(left):
		s.reserve(size * slotSize)
		storage := make([]any, size+size/8)
		front := len(storage) - len(right)
		copy(storage[front:], right)
		joined.fillFront(storage[:front], left, size)
	default:
		s.reserve(size * slotSize)
		joined.items = append(append(make([]any, 0, size+size/8), left...), right...)
		joined.owned = true
		joined.mayGrow = true
	}
	s.pay(joined, copied*slotSize/copiedBytesPerStep, containerSize+copied*slotSize)
	return joined
}

// fillFront puts first at the end of front, and makes l the size members that start there.
func (l *list) fillFront(front, first []any, size int) {
	start := len(front) - len(first)
	l.items = front[start : start+size]
	l.front = front[:start]
	copy(l.items, first)
}

// operate applies an arithmetic operator, and pays for the result.
func (s *session) operate(op string, a, b any) any {
	switch {
	case op == "+" && is[string](a) && is[string](b):
		if s.isMarkup(a) || s.isMarkup(b) {
			return s.addMarkup(a, b)
		}
		return s.concatenate([]string{a.(string), b.(string)})
	case op == "+" && is[*list](a) && is[*list](b):
		return s.concatenateLists(a.(*list), b.(*list))
	case op == "%" && s.isMarkup(a):
		b = s.escapedOperand(b)
	case op == "*" && is[int](b):
		s.reserveRepeat(a, b.(int))
	case op == "*" && is[int](a):
		s.reserveRepeat(b, a.(int))
	}
	return s.copied(s.like(a, s.derivedText(arithmetic(op, a, b))))
}

func (s *session) reserveRepeat(v any, n int) {
	switch x := v.(type) {
	case string:
		checkText(times(len(x), n))
		s.reserve(times(len(x), n))
	case *list, tuple:
		checkItems(times(length(v), n))
		s.reserve(times(length(v), n) * slotSize)
	}
}
