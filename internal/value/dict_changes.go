package value

import (
	"hash/maphash"
	"math"
)

// A seal is the state of a sealed dictionary. Its entries and index are shared with
// those that it was made from, and the differences are in a tree that never changes.
type seal struct {
	size    Size
	changes *change
	added   int // how many of the changes are new keys
}

// A change is a node of a search tree, in which the next digit of a key's hash picks the
// branch. Setting a key copies the path to it, so that each earlier tree stays as it was.
type change struct {
	entry
	position int // in the dictionary's entries, or beyond them
	hash     uint64
	branches [branching]*change
}

const branching = 4

var changeSeed = maphash.MakeSeed()

// find returns the change to the key with that identity, or nil.
func (c *change) find(id any) *change {
	if c == nil {
		return nil
	}
	hash := maphash.Comparable(changeSeed, id)
	for path := hash; c != nil; path /= branching {
		if c.hash == hash && identity(c.key) == id {
			break
		}
		c = c.branches[path%branching]
	}
	return c
}

// with returns the tree with next, which replaces any change to the same position.
func (c *change) with(next change, path uint64) *change {
	if c == nil {
		return new(next)
	}
	own := *c
	if c.position == next.position {
		own.entry = next.entry
	} else {
		own.branches[path%branching] = c.branches[path%branching].with(next, path/branching)
	}
	return &own
}

// apply puts the changes in their positions.
func (c *change) apply(entries []entry) {
	if c == nil {
		return
	}
	entries[c.position] = c.entry
	for _, branch := range c.branches {
		branch.apply(entries)
	}
}

// change sets a key of a sealed dictionary that nobody else has yet. member is resolved.
func (d *Dict) change(key, member any) {
	id := identity(key)
	next := change{position: -1}
	if earlier := d.seal.changes.find(id); earlier != nil {
		next.entry = earlier.entry
		next.position = earlier.position
	} else if i := d.find(key); i >= 0 {
		next.entry = d.entries[i]
		next.position = i
	}
	if next.position < 0 {
		next.key = key
		next.position = len(d.entries) + d.seal.added
		d.seal.added++
		d.seal.size.includeKey(key)
	} else {
		replaced, _ := measure(next.value)
		d.seal.size.add(replaced, -1)
	}
	d.seal.size.include(member, new(math.MaxInt))
	next.value = member
	next.hash = maphash.Comparable(changeSeed, id)
	d.seal.changes = d.seal.changes.with(next, next.hash)
}

func (d *Dict) hasChanges() bool { return d.seal != nil && d.seal.changes != nil }

// changedEntries returns a copy of the entries with the changes applied.
func (d *Dict) changedEntries() []entry {
	entries := make([]entry, len(d.entries)+d.seal.added)
	copy(entries, d.entries)
	d.seal.changes.apply(entries)
	return entries
}

// unseal gives d storage of its own, so that it can change.
func (d *Dict) unseal() {
	if d.seal != nil {
		*d = *d.Clone()
	}
}
