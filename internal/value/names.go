package value

import "sync"

// Names is a list of distinct strings that never changes. Its length, a member and a member's position
// cost no pass over it, and nor does a list that differs from it by one name. That keeps
// `host in groups.all` and `ansible_play_hosts | length` linear in the size of the inventory.
type Names struct {
	whole *nameTable
	gaps  *gaps // the names of whole that this list lacks

	strings func() []string
	items   func() []any
}

// nameTable is what a list shares with those that are made of it.
type nameTable struct {
	list  []string
	index func() map[string]int
}

// NewNames takes ownership of list.
func NewNames(list []string) *Names {
	index := sync.OnceValue(func() map[string]int {
		index := make(map[string]int, len(list))
		for i, name := range list {
			index[name] = i
		}
		return index
	})
	return (&nameTable{list, index}).less(nil)
}

func (t *nameTable) less(g *gaps) *Names {
	n := &Names{whole: t, gaps: g}
	n.strings = sync.OnceValue(func() []string {
		if g.count() == 0 {
			return t.list
		}
		return g.appendKept(make([]string, 0, n.Len()), t.list)
	})
	n.items = sync.OnceValue(func() []any {
		items := make([]any, n.Len())
		for i, name := range n.Strings() {
			items[i] = name
		}
		return items
	})
	return n
}

// Strings returns the names, which the caller must not change.
func (n *Names) Strings() []string { return n.strings() }

// Items returns the names as a canonical list, which the caller must not change.
func (n *Names) Items() []any { return n.items() }

// Len returns how many names there are.
func (n *Names) Len() int { return len(n.whole.list) - n.gaps.count() }

// At returns the name at position i, which must be less than Len.
func (n *Names) At(i int) string {
	list := n.whole.list
	for g := n.gaps; g.count() > 0; {
		half := len(list) / 2
		if kept := half - g.low.count(); i < kept {
			list = list[:half]
			g = g.low
		} else {
			i -= kept
			list = list[half:]
			g = g.high
		}
	}
	return list[i]
}

// Index returns the position of name, or -1.
func (n *Names) Index(name string) int {
	i, ok := n.whole.index()[name]
	if !ok {
		return -1
	}
	size := len(n.whole.list)
	before := 0
	for g := n.gaps; g.count() > 0; {
		if size == 1 {
			return -1
		}
		if half := size / 2; i < half {
			size = half
			g = g.low
		} else {
			before += half - g.low.count()
			i -= half
			size -= half
			g = g.high
		}
	}
	return before + i
}

// Without returns the list less name.
func (n *Names) Without(name string) *Names { return n.marking(name, 1) }

// Restoring returns the list with a name that Without took from it, in its old place.
func (n *Names) Restoring(name string) *Names { return n.marking(name, 0) }

func (n *Names) marking(name string, missing int) *Names {
	i, ok := n.whole.index()[name]
	if !ok {
		return n
	}
	return n.whole.less(n.gaps.with(i, len(n.whole.list), missing))
}

// gaps counts the names that are missing from a stretch of a list, and from each of its halves.
// It is nil if none ever was. It never changes, so lists share all but the path to one name.
type gaps struct {
	missing   int
	low, high *gaps
}

func (g *gaps) count() int {
	if g == nil {
		return 0
	}
	return g.missing
}

// with returns g with the count of the i-th of its size names set to missing.
func (g *gaps) with(i, size, missing int) *gaps {
	if size == 1 {
		return &gaps{missing: missing}
	}
	var changed gaps
	if g != nil {
		changed = *g
	}
	if half := size / 2; i < half {
		changed.low = changed.low.with(i, half, missing)
	} else {
		changed.high = changed.high.with(i-half, size-half, missing)
	}
	changed.missing = changed.low.count() + changed.high.count()
	return &changed
}

// appendKept appends the names of the stretch that are not missing.
func (g *gaps) appendKept(kept, stretch []string) []string {
	switch g.count() {
	case 0:
		return append(kept, stretch...)
	case len(stretch):
		return kept
	}
	half := len(stretch) / 2
	return g.high.appendKept(g.low.appendKept(kept, stretch[:half]), stretch[half:])
}
