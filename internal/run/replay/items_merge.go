package replay

import (
	"fmt"
	"slices"

	"github.com/drover/drover/journal"
)

// A list that differs from the earlier run's has been mended, or else varies by itself: a loop may
// remove the files that it goes through, and a password's hash has a new salt each time. A mended list
// counts, beside the items that are dealt with. One that varies is the earlier one, as far as the journal has it.

// merger makes the list of a resumed loop.
type merger struct {
	*List
	earlier []string
	given   map[string]any // by name
	fresh   map[string]bool
	// reached is how many of a finished include's earlier items the host has got to.
	reached int
	failed  bool // in the last of those
}

// merge makes the list of its own items and those of the earlier run.
func (l *List) merge(varies func() bool) error {
	w := l.whole
	m := &merger{List: l, earlier: w.past.list.Names, given: map[string]any{}, fresh: map[string]bool{}}
	for i, name := range l.Names {
		m.given[name] = l.Values[i]
		m.fresh[name] = true
	}
	for _, name := range m.earlier {
		delete(m.fresh, name)
	}
	// Only an include can be finished while its host is still among its items.
	if w.Finished() && (!w.Reloaded() || w.j.isPast(w.past)) {
		m.become(m.earlier)
		return nil
	}
	if w.Finished() {
		latest := w.j.past.hosts[w.about.Host].latest
		m.reached = 1 + slices.IndexFunc(m.earlier, func(name string) bool { return w.includes(name, latest) })
		m.failed = latest.failed
		// Its new items need their records, and it stays one to load again even if it has none.
		w.closed = false
		w.Reload()
	}
	earlier := w.j.past.definitions[w.past.digest]
	if earlier != nil && earlier.Parts["loop"] == w.definition.Parts["loop"] && varies() {
		return m.keepEarlier()
	}
	m.takeMended()
	return nil
}

// isDone reports whether the i-th earlier item has finished or, of an include, begun.
func (m *merger) isDone(i int) bool {
	if m.whole.Finished() {
		return i < m.reached
	}
	past := m.whole.past.part(m.earlier[i])
	return past != nil && past.result != nil
}

// stoppedIn reports whether the host has failed in the tasks that the i-th earlier item includes.
func (m *merger) stoppedIn(i int) bool { return m.failed && i == m.reached-1 }

func (m *merger) takeMended() {
	var kept []string
	reorders := m.whole.Finished()
	for i, name := range m.earlier {
		_, isGiven := m.given[name]
		switch past := m.whole.past.part(name); {
		case isGiven && (m.isDone(i) || !m.whole.Finished()):
			kept = append(kept, name)
		case isGiven:
		case m.isDone(i) && !m.stoppedIn(i):
			kept = append(kept, name)
			reorders = true
		case m.stoppedIn(i), past != nil && (past.failed || past.inFlight()):
			m.drop(i)
		}
	}
	if reorders {
		m.become(append(kept, m.Names...))
	}
}

func (m *merger) keepEarlier() error {
	var kept []string
	replaced := 0
	for i, name := range m.earlier {
		_, isGiven := m.given[name]
		hasSuccessor := !isGiven && len(m.Names) == len(m.earlier) && m.fresh[m.Names[i]]
		if hasSuccessor {
			replaced++
		}
		switch past := m.whole.past.part(name); {
		case hasSuccessor && past.holdsAnything() && !m.whole.Finished() && !m.isDone(i):
			// It keeps its name, and so stays in flight.
			m.given[name] = m.Values[i]
			kept = append(kept, name)
		case hasSuccessor && !m.isDone(i):
			kept = append(kept, m.Names[i])
		case hasSuccessor && m.stoppedIn(i) && len(m.fresh) == 1:
			m.drop(i)
			kept = append(kept, m.Names[i])
		case isGiven, past != nil && past.item != nil:
			kept = append(kept, name)
		case len(m.fresh) == 0:
			m.drop(i)
		default:
			w := m.whole
			return fmt.Errorf("%w: on %s, the list of the task %q has changed beyond telling which item stands for its item %d", journal.ErrDiffers, w.about.Host, w.definition.Name, i+1)
		}
	}
	if len(m.fresh) > replaced {
		m.Remarks = append(m.Remarks, "its list has new items, which are left out since the loop goes on with the earlier run's")
	}
	m.become(kept)
	return nil
}

// drop leaves out the i-th earlier item.
func (m *merger) drop(i int) {
	m.Remarks = append(m.Remarks, fmt.Sprintf("its item %d had not succeeded in an earlier run, and is left out since the list no longer has it", i+1))
	if m.stoppedIn(i) {
		m.Retired = append(slices.Clip(m.Retired), m.earlier[i])
	}
}

// become makes the list of the named items, each once. Their values are the given ones, or else the journal's.
func (m *merger) become(names []string) {
	m.Names = nil
	m.Values = nil
	taken := map[string]bool{}
	for _, name := range names {
		if taken[name] {
			continue
		}
		taken[name] = true
		item, isGiven := m.given[name]
		if !isGiven {
			item = m.stored(name)
		}
		m.Names = append(m.Names, name)
		m.Values = append(m.Values, item)
	}
}

// stored returns the value that the journal has for an item.
func (m *merger) stored(name string) any {
	u := &unpacker{task: m.whole.definition.Name, vaults: m.whole.j.vaults}
	if past := m.whole.past.part(name); past != nil && past.item != nil {
		return u.unpackJSON(past.item)
	}
	return u.missing(fmt.Errorf("the list of the task %q has lost an item, whose value the journal lacks", u.task))
}
