package jinja

// An intSet holds integers in the slots that a Python set would give them. That
// order is the same on every run, so it shows in files that Ansible has written,
// such as lists of ports.
type intSet struct {
	slots []slot
	// used counts the members, and filled the slots that have ever held one.
	used, filled int
}

type slot struct {
	n            int
	filled, live bool
}

const smallestTable = 8

func newIntSet(members ...any) *intSet {
	s := &intSet{slots: make([]slot, smallestTable)}
	for _, n := range members {
		s.add(n.(int))
	}
	return s
}

func (s *intSet) members() (all []any) {
	for _, at := range s.slots {
		if at.live {
			all = append(all, at.n)
		}
	}
	return all
}

// find returns the slot that has n, or else the one that n would take.
func (s *intSet) find(n int) *slot {
	const run = 10 // neighbours that are tried before each jump
	hash, mask := uint64(choose(n == -1, -2, n)), uint64(len(s.slots)-1)
	var vacated *slot
	for i := hash & mask; ; i = (i*5 + 1 + hash) & mask {
		for j := range choose[uint64](i+run-1 <= mask, run, 1) {
			switch at := &s.slots[i+j]; {
			case !at.filled:
				return choose(vacated == nil, at, vacated)
			case !at.live:
				vacated = at
			case at.n == n:
				return at
			}
		}
		hash >>= 5
	}
}

func (s *intSet) has(n any) bool { return s.find(n.(int)).live }

func (s *intSet) crowded(more int) bool { return (s.filled+more)*5 >= (len(s.slots)-1)*3 }

func (s *intSet) add(n int) {
	at := s.find(n)
	if at.live {
		return
	}
	s.used, s.filled = s.used+1, s.filled+choose(at.filled, 0, 1)
	if *at = (slot{n, true, true}); s.crowded(0) {
		s.grow(s.used * choose(s.used > 50000, 2, 4))
	}
}

// drop reports whether n was a member.
func (s *intSet) drop(n int) bool {
	at := s.find(n)
	if !at.live {
		return false
	}
	at.live = false
	s.used--
	return true
}

func (s *intSet) grow(room int) {
	size, members := smallestTable, s.members()
	for size <= room {
		size *= 2
	}
	s.slots, s.filled = make([]slot, size), s.used
	for _, n := range members {
		*s.find(n.(int)) = slot{n.(int), true, true}
	}
}

func (s *intSet) merge(other *intSet) *intSet {
	if s.crowded(other.used) {
		s.grow((s.used + other.used) * 2)
	}
	if s.filled == 0 && len(s.slots) == len(other.slots) {
		s.used, s.filled = other.used, other.filled
		copy(s.slots, other.slots)
		return s
	}
	for _, n := range other.members() {
		s.add(n.(int))
	}
	return s
}

func (s *intSet) clone() *intSet { return newIntSet().merge(s) }

func (s *intSet) union(other *intSet) *intSet { return s.clone().merge(other) }

func (s *intSet) intersection(other *intSet) *intSet {
	if other.used > s.used {
		s, other = other, s
	}
	return newIntSet(keeping(other.members(), s.has)...)
}

func (s *intSet) difference(other *intSet) *intSet {
	if s.used/4 <= other.used {
		return newIntSet(keeping(s.members(), func(n any) bool { return !other.has(n) })...)
	}
	rest := s.clone()
	for _, n := range other.members() {
		rest.drop(n.(int))
	}
	return rest
}

func (s *intSet) symmetricDifference(other *intSet) *intSet {
	rest := other.clone()
	for _, n := range s.members() {
		if !rest.drop(n.(int)) {
			rest.add(n.(int))
		}
	}
	return rest
}
