package value

import (
	"math/big"
	"slices"
)

// A sealed list that is searched again and again gets an index of its strings and integers. The index is
// its shelf's, so it serves each version of the list, and only what has been added is ever entered.
// No answer depends on whether there is one.

// indexedFrom is the number of searches that cost about as much as making an index.
const indexedFrom = 8

// A side indexes the members of a shelf that lie on one side of its origin, from there outwards.
type side struct {
	distances map[any]int // of the nearest member with each key
	entered   int
	distinct  int // so many of the nearest members are strings and ints whose keys all differ
}

// enter adds the next member. fold, unless nil, makes the key of a string.
func (s *side) enter(member any, fold func(string) string) {
	key := memberKey(member)
	text, isText := member.(string)
	if isText && fold != nil {
		key = fold(text)
	}
	if _, known := s.distances[key]; !known && key != nil {
		if s.distances == nil {
			s.distances = map[any]int{}
		}
		s.distances[key] = s.entered
		if _, isInt := member.(int); (isText || isInt) && s.distinct == s.entered {
			s.distinct++
		}
	}
	s.entered++
}

// cover enters those of members, which start at the origin, that are new.
func (s *side) cover(members []any, fold func(string) string) {
	for s.entered < len(members) {
		s.enter(members[s.entered], fold)
	}
}

// has reports whether one of the nearest n members has key.
func (s *side) has(key any, n int) bool {
	distance, known := s.distances[key]
	return known && distance < n
}

// memberKey returns the string or int that member equals in Python, or nil.
func memberKey(member any) any {
	switch m := member.(type) {
	case string, int:
		return member
	case bool:
		return identity(m)
	case float64:
		if m >= -(1<<63) && m < 1<<63 && float64(int(m)) == m {
			return int(m)
		}
	case *big.Int:
		if n := int(m.Int64()); m.IsInt64() && int64(n) == m.Int64() {
			return n
		}
	}
	return nil
}

// listIndex is what is known of the members on a shelf.
type listIndex struct {
	searches    int
	front, back side
	folded      side // back, with the keys of strings folded
}

// lockSealed returns the shelf of a sealed list, locked, and how many members lie before its origin.
// The shelf is nil for any other list.
func lockSealed(items []any) (*shelf[any], int) {
	if len(items) < SealedFrom {
		return nil, 0
	}
	s, _, at := shelfOf(items)
	if s == nil {
		return nil, 0
	}
	s.mu.Lock()
	if _, sealed := s.sizes[at]; !sealed {
		s.mu.Unlock()
		return nil, 0
	}
	if s.index == nil {
		s.index = &listIndex{}
	}
	// Each sealed list was made by adding to the shelf's first, so it includes the origin.
	return s, s.origin - at.start
}

// Holds reports whether a member of a sealed list equals key, a string or an int, as in Python.
// It tells nothing of a list that is not sealed.
func Holds(items []any, key any) (holds, sealed bool) {
	s, before := lockSealed(items)
	if s == nil {
		return false, false
	}
	index := s.index
	index.searches++
	if index.searches < indexedFrom {
		s.mu.Unlock()
		return slices.ContainsFunc(items, func(member any) bool { return memberKey(member) == key }), true
	}
	defer s.mu.Unlock()
	for index.front.entered < before {
		index.front.enter(items[before-1-index.front.entered], nil)
	}
	index.back.cover(items[before:], nil)
	return index.front.has(key, before) || index.back.has(key, len(items)-before), true
}

// Distinct returns a test for the keys of a sealed list's members, if those are all strings and ints, and
// no two have one key. Otherwise it returns nil. A member is its own key, except that fold, unless
// it is nil, makes that of a string. All callers must give the same fold, or none.
func Distinct(items []any, fold func(string) string) (has func(key any) bool) {
	s, before := lockSealed(items)
	if s == nil {
		return nil
	}
	defer s.mu.Unlock()
	index := &s.index.back
	switch {
	case before > 0:
		index = &side{}
	case fold != nil:
		index = &s.index.folded
	}
	for index.entered < len(items) && index.distinct == index.entered {
		index.enter(items[index.entered], fold)
	}
	if index.distinct < len(items) {
		return nil
	}
	return func(key any) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return index.has(key, len(items))
	}
}
