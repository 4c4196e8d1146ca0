package engine

import (
	"cmp"
	"slices"
)

// slot is a position in a batch's play. Hosts at the same slot run in
// lock-step, and the slot holds what they share there. Slots form a tree that
// grows as hosts walk it, so handlers and includes need no numbering in advance.
//
// Its place in the tree never changes. run.mu guards the rest, apart from answers.
type slot struct {
	parent   *slot
	index    int
	depth    int
	children []*slot // by index; a flush has only those of the handlers that ran

	id       int           // of the task, in events; zero until a host is about to run it
	step     *step         // the last one placed here, which the next host probably needs too
	once     chan struct{} // made by the turn that runs a task for all hosts, and closed when its step is over
	answers  answers
	throttle chan struct{}      // holds a token for each running turn, if the task is throttled
	fatal    bool               // a failure here was every host's, and a rescue took it
	warned   bool               // that a keyword has no effect on independent hosts
	steps    map[stepPlace]int  // the IDs of the steps that were run here
	units    map[string][]*slot // what was included here, by name and item
}

func (s *slot) child(index int) *slot {
	i, found := slices.BinarySearchFunc(s.children, index, func(c *slot, index int) int { return c.index - index })
	if !found {
		s.children = slices.Insert(s.children, i, &slot{parent: s, index: index, depth: s.depth + 1})
	}
	return s.children[i]
}

// compare orders slots as the play does. A slot comes before those within it.
func (s *slot) compare(t *slot) int {
	depths := cmp.Compare(s.depth, t.depth)
	// Climb to two children of one parent, or to one slot if either is within the other.
	for s.depth > t.depth {
		s = s.parent
	}
	for t.depth > s.depth {
		t = t.parent
	}
	for s.parent != t.parent {
		s = s.parent
		t = t.parent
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
	next := 0
	if n := len(s.children); n > 0 {
		next = s.children[n-1].index + 1
	}
	u := s.child(next)
	s.units[key] = append(s.units[key], u)
	return u, true
}

// stepPlace is equal for the steps of different hosts that reports show together.
type stepPlace struct {
	parent int
	place  string
}

// stepID returns the ID of a step at the slot. A new one is the next after *last.
func (s *slot) stepID(at stepPlace, last *int) int {
	if s.steps == nil {
		s.steps = map[stepPlace]int{}
	}
	if s.steps[at] == 0 {
		*last++
		s.steps[at] = *last
	}
	return s.steps[at]
}
