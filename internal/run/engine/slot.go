package engine

import "cmp"

// slot is a position in a batch's play. Hosts at the same slot run in
// lock-step, and the slot holds what they share there. Slots form a tree that
// grows as hosts walk it, so handlers and includes need no numbering in advance.
type slot struct {
	parent   *slot
	index    int
	depth    int
	children []*slot

	id       int
	step     *step // the last one placed here, which the next host probably needs too
	once     chan struct{}
	answers  answers
	throttle chan struct{}
	fatal    bool // a failure here was every host's, and a rescue took it
	warned   bool
	units    map[string][]*slot // what was included here, by name and item
}

func (s *slot) child(index int) *slot {
	for len(s.children) <= index {
		s.children = append(s.children, nil)
	}
	if s.children[index] == nil {
		s.children[index] = &slot{parent: s, index: index, depth: s.depth + 1}
	}
	return s.children[index]
}

// compare orders slots as the play does. A slot comes before those within it.
func (s *slot) compare(t *slot) int {
	depths := cmp.Compare(s.depth, t.depth)
	for s.depth > t.depth {
		s = s.parent
	}
	for t.depth > s.depth {
		t = t.parent
	}
	for s.parent != t.parent {
		s, t = s.parent, t.parent
	}
	return cmp.Or(cmp.Compare(s.index, t.index), depths)
}

// unit returns the slot of an inclusion that comes after the host's previous
// one, shared with other hosts if possible, and whether it is new.
func (s *slot) unit(key string, previous *slot) (*slot, bool) {
	for _, u := range s.units[key] {
		if previous == nil || u.index > previous.index {
			return u, false
		}
	}
	if s.units == nil {
		s.units = map[string][]*slot{}
	}
	u := s.child(len(s.children))
	s.units[key] = append(s.units[key], u)
	return u, true
}
