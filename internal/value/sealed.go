package value

import (
	"math"
	"math/big"
	"slices"
	"time"
)

// A list or a dictionary is sealed if it is known to be resolved, and how large it is. Nothing then
// has to walk it, and what is added to it shares its storage. Otherwise it is like any other.

// SealedFrom is the number of members from which sealing pays. A shorter list is never sealed.
const SealedFrom = 32

// Size describes a resolved value at all depths, with shared parts counted each time.
type Size struct {
	// Containers counts the lists and dictionaries, Items the members of lists, and Entries those of dictionaries.
	Containers, Items, Entries int
	// Text is the bytes of its strings, keys and long integers.
	Text int
	// Depth is no less than how deep its containers are nested.
	Depth int
}

func (s *Size) add(other Size, times int) {
	s.Containers += times * other.Containers
	s.Items += times * other.Items
	s.Entries += times * other.Entries
	s.Text += times * other.Text
}

// include adds a member of a container, and reports whether it is resolved.
func (s *Size) include(member any, effort *int) bool {
	inner, ok := measureWithin(member, effort)
	s.add(inner, 1)
	s.Depth = max(s.Depth, inner.Depth+1)
	return ok
}

func (s *Size) includeItems(items []any, effort *int) bool {
	s.Items += len(items)
	return !slices.ContainsFunc(items, func(item any) bool { return !s.include(item, effort) })
}

func (s *Size) includeKey(key any) {
	name, _ := key.(string)
	s.Entries++
	s.Text += len(name)
}

// IsResolved reports whether a canonical value is resolved.
func IsResolved(v any) bool {
	_, ok := measure(v)
	return ok
}

// Measure returns the size of a canonical value. It reports false if v is not
// resolved, or if telling would take a look at more than so many members.
func Measure(v any, effort int) (Size, bool) { return measureWithin(v, &effort) }

func measure(v any) (Size, bool) { return Measure(v, math.MaxInt) }

func measureWithin(v any, effort *int) (Size, bool) {
	size := Size{Containers: 1, Depth: 1}
	switch v := v.(type) {
	case nil, bool, int, float64, time.Time, Date:
		return Size{}, true
	case string:
		return Size{Text: len(v)}, true
	case []byte:
		return Size{Text: len(v)}, true
	case *big.Int:
		return Size{Text: v.BitLen() / 3}, true
	case []any:
		if known, ok := SealedList(v); ok {
			return known, true
		}
		*effort -= len(v)
		ok := *effort >= 0 && size.includeItems(v, effort)
		return size, ok
	case *Dict:
		if known, ok := v.Sealed(); ok {
			return known, true
		}
		*effort -= v.Len()
		for key, member := range v.All() {
			size.includeKey(key)
			if *effort < 0 || !size.include(member, effort) {
				return size, false
			}
		}
		return size, true
	}
	return size, false
}

// SealedList returns the size of a list if it is sealed.
func SealedList(items []any) (Size, bool) {
	if len(items) < SealedFrom {
		return Size{}, false
	}
	s, _, at := shelfOf(items)
	if s == nil {
		return Size{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	size, ok := s.sizes[at]
	return size, ok
}

// SealList returns a list that the caller has just made, sealed if it is long and resolved.
func SealList(items []any) []any {
	if len(items) < SealedFrom {
		return items
	}
	size, resolved := measure(items)
	if !resolved {
		return items
	}
	all := span{0, len(items)}
	shelve(items, all, false, false).noteSize(all, size)
	return slices.Clip(items)
}

func (s *shelf[T]) noteSize(at span, size Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sizes == nil {
		s.sizes = map[span]Size{}
	}
	s.sizes[at] = size
}

// JoinLists returns the members of three lists as one. If middle is sealed and the
// others are resolved, so is the result, and the time is usually that for the others alone.
func JoinLists(before, middle, after []any) []any {
	size, sealed := SealedList(middle)
	effort := math.MaxInt
	if !sealed || !size.includeItems(before, &effort) || !size.includeItems(after, &effort) {
		return slices.Concat(before, middle, after)
	}
	whole, s, at := widen(middle, len(before), len(after), func() {})
	copy(whole, before)
	copy(whole[len(before)+len(middle):], after)
	s.noteSize(at, size)
	return whole
}

// Sealed returns the size of d if it is sealed.
func (d *Dict) Sealed() (Size, bool) {
	if d == nil || d.seal == nil {
		return Size{}, false
	}
	return d.seal.size, true
}

// Seal seals a dictionary that the caller has just made, if it is resolved.
func (d *Dict) Seal() {
	if size, resolved := measure(d); resolved && d.seal == nil {
		d.seal = &seal{size: size}
	}
}

// With returns a copy of d that is updated with changes. If d is sealed and
// changes is resolved, so is the result, and the time is that for changes alone.
func (d *Dict) With(changes *Dict) *Dict {
	if _, sealed := d.Sealed(); !sealed || !IsResolved(changes) {
		all := d.Clone()
		all.Update(changes)
		return all
	}
	next := *d
	next.seal = new(*d.seal)
	for key, member := range changes.All() {
		next.change(key, member)
	}
	return &next
}
