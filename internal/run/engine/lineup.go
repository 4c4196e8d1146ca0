package engine

import (
	"container/heap"
	"slices"
)

// lineup orders a view's hosts by how far behind they are, so that a step costs no pass over hosts that
// do not take it. Where each host has included tasks of its own, there are as many steps as hosts.
//
// A member keeps one lineup up to date: that of the view which was last asked about it.
// A lineup that has lost a member to another is made again when it is next needed. run.mu guards it all.
type lineup struct {
	places []place // a heap
	busy   int     // how many of its hosts are in a step
	valid  bool
}

type place struct {
	member *member
	at     *slot // nil if the host has finished
	rank   int   // in the view
}

// inLine returns the view's lineup. The caller holds run.mu.
func (v *view) inLine() *lineup {
	l := v.lineup
	if l.valid {
		return l
	}
	*l = lineup{places: slices.Grow(l.places[:0], len(v.hosts)), valid: true}
	for i, m := range v.hosts {
		if m.lineup != nil && m.lineup != l {
			m.lineup.valid = false
		}
		m.lineup = l
		m.place = i
		l.places = append(l.places, place{m, m.waitsAt(), i})
		l.busy += count(m.busy)
	}
	heap.Init(l)
	return l
}

// first returns the first of the hosts that are furthest behind, or nil if all have finished.
func (l *lineup) first() *member {
	if len(l.places) == 0 || l.places[0].at == nil {
		return nil
	}
	return l.places[0].member
}

// furthestBehind returns the hosts that are at the slot of the first, in the view's order.
func (l *lineup) furthestBehind() []place {
	// They are the top of the heap.
	var found []place
	var visit func(i int)
	visit = func(i int) {
		if i < len(l.places) && l.places[i].at == l.places[0].at {
			found = append(found, l.places[i])
			visit(2*i + 1)
			visit(2*i + 2)
		}
	}
	visit(0)
	slices.SortFunc(found, func(a, b place) int { return a.rank - b.rank })
	return found
}

func (l *lineup) Len() int { return len(l.places) }

func (l *lineup) Less(i, j int) bool {
	a := l.places[i]
	b := l.places[j]
	switch {
	case a.at == b.at:
		return a.rank < b.rank
	case a.at == nil || b.at == nil:
		return b.at == nil
	}
	return a.at.compare(b.at) < 0
}

func (l *lineup) Swap(i, j int) {
	l.places[i], l.places[j] = l.places[j], l.places[i]
	l.places[i].member.place = i
	l.places[j].member.place = j
}

// A view's hosts never change, so nothing calls these two.
func (*lineup) Push(any) {}
func (*lineup) Pop() any { return nil }

func (m *member) waitsAt() *slot {
	if m.next == nil {
		return nil
	}
	return m.at
}

// moved tells the member's lineup that its next task has changed.
func (m *member) moved() {
	if l := m.lineup; l != nil && l.valid {
		l.places[m.place].at = m.waitsAt()
		heap.Fix(l, m.place)
	}
}

func (m *member) setBusy(busy bool) {
	if m.lineup != nil {
		m.lineup.busy += count(busy) - count(m.busy)
	}
	m.busy = busy
}
