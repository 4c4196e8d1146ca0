package value

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// Dict is a dictionary that keeps insertion order and, like Python's, treats
// 1, 1.0 and true as one key. A nil *Dict reads as empty.
type Dict struct {
	entries []entry
	index   map[any]int // built once the dictionary outgrows a linear search; a successor's keys are beyond the end
	holes   int         // deleted entries that still take a place; there are none without an index, or at the end
	skipped int         // so many of the first entries are known to be holes
	seal    *seal       // nil unless it is sealed
}

type entry struct{ key, value any }

// hole is the key of a deleted entry.
type hole struct{}

func (e entry) isHole() bool {
	_, is := e.key.(hole)
	return is
}

const linearSearchMax = 8

// NewDict returns a dictionary of alternating keys and values.
func NewDict(pairs ...any) *Dict {
	d := &Dict{entries: make([]entry, 0, len(pairs)/2)}
	for i := 0; i+1 < len(pairs); i += 2 {
		d.Set(pairs[i], pairs[i+1])
	}
	return d
}

// Len returns the number of entries.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	n := len(d.entries) - d.holes
	if d.seal != nil {
		n += d.seal.added
	}
	return n
}

// Get returns the value of key.
func (d *Dict) Get(key any) (any, bool) {
	if d != nil && d.hasChanges() {
		if c := d.seal.changes.find(identity(key)); c != nil {
			return c.value, true
		}
	}
	if i := d.find(key); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

// Set adds key at the end, or replaces its value in place.
func (d *Dict) Set(key, value any) {
	d.unseal()
	if i := d.find(key); i >= 0 {
		d.entries[i].value = value
		return
	}
	d.entries = append(d.entries, entry{key, value})
	if d.index != nil {
		d.index[identity(key)] = len(d.entries) - 1
	} else {
		d.reindex()
	}
}

// Update sets every entry of other.
func (d *Dict) Update(other *Dict) {
	for k, v := range other.All() {
		d.Set(k, v)
	}
}

// Delete removes key if it is there.
func (d *Dict) Delete(key any) {
	if _, there := d.Get(key); !there {
		return
	}
	d.unseal()
	i := d.find(key)
	if d.index == nil {
		d.entries = slices.Delete(d.entries, i, i+1)
		return
	}
	// Closing the gap at once would make emptying a dictionary quadratic.
	delete(d.index, identity(key))
	d.entries[i] = entry{key: hole{}}
	d.holes++
	for d.holes > 0 && d.entries[len(d.entries)-1].isHole() {
		d.entries = d.entries[:len(d.entries)-1]
		d.holes--
	}
	d.skipped = min(d.skipped, len(d.entries))
	for d.skipped < len(d.entries) && d.entries[d.skipped].isHole() {
		d.skipped++
	}
	if d.holes > d.Len() {
		d.reindex()
	}
}

// All yields the entries in order.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		if d == nil {
			return
		}
		from := d
		if d.hasChanges() {
			from = &Dict{entries: d.changedEntries()}
		}
		for i := from.skipped; i < len(from.entries); i++ {
			if e := from.entries[i]; !e.isHole() && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// LastKey returns the last key of a dictionary that is not empty.
func (d *Dict) LastKey() any {
	entries := d.entries
	if d.hasChanges() {
		entries = d.changedEntries()
	}
	return entries[len(entries)-1].key
}

// Keys returns a new list of the keys in order.
func (d *Dict) Keys() []any {
	keys := make([]any, 0, d.Len())
	for k := range d.All() {
		keys = append(keys, k)
	}
	return keys
}

// Clone returns a shallow copy, never nil.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return &Dict{}
	}
	if d.hasChanges() {
		clone := &Dict{entries: d.changedEntries(), holes: d.holes}
		clone.reindex()
		return clone
	}
	clone := &Dict{entries: slices.Clone(d.entries), holes: d.holes}
	if len(d.index) > d.Len() { // a successor has added to it
		clone.reindex()
	} else {
		clone.index = maps.Clone(d.index)
	}
	return clone
}

// Successor is Clone in constant time: the copy takes over d's storage. It may
// only be given new keys. d may only be read or cloned from then on, and by the
// same goroutine, so neither is fit to be a canonical value.
func (d *Dict) Successor() *Dict {
	if d.seal != nil {
		return d.Clone()
	}
	return &Dict{entries: d.entries, index: d.index, holes: d.holes}
}

// Grow makes room for n more entries, if that is many more than d has.
func (d *Dict) Grow(n int) {
	if n <= max(len(d.entries), linearSearchMax) {
		return
	}
	d.unseal()
	d.closeHoles()
	d.entries = slices.Grow(d.entries, n)
	d.index = make(map[any]int, len(d.entries)+n)
	for i, e := range d.entries {
		d.index[identity(e.key)] = i
	}
}

func (d *Dict) find(key any) int {
	if d == nil {
		return -1
	}
	id := identity(key)
	if d.index != nil {
		if i, ok := d.index[id]; ok && i < len(d.entries) {
			return i
		}
		return -1
	}
	for i := range d.entries {
		if identity(d.entries[i].key) == id {
			return i
		}
	}
	return -1
}

// closeHoles leaves the index out of date.
func (d *Dict) closeHoles() {
	if d.holes > 0 {
		d.entries = slices.DeleteFunc(d.entries, entry.isHole)
		d.holes = 0
		d.skipped = 0
	}
}

func (d *Dict) reindex() {
	d.closeHoles()
	d.index = nil
	if len(d.entries) <= linearSearchMax {
		return
	}
	d.index = make(map[any]int, len(d.entries))
	for i, e := range d.entries {
		d.index[identity(e.key)] = i
	}
}

// printedKey stands for a key that Go cannot compare, such as a tuple.
type printedKey string

// identity maps keys that Python considers equal to one comparable value.
func identity(key any) any {
	switch k := key.(type) {
	case string, int, nil:
		return key
	case bool:
		if k {
			return 1
		}
		return 0
	case float64:
		if k == math.Trunc(k) && math.Abs(k) < 1<<53 {
			return int(k)
		}
		return key
	case *big.Int:
		return printedKey(k.String())
	}
	if reflect.ValueOf(key).Comparable() {
		return key
	}
	return printedKey(fmt.Sprintf("%#v", key))
}

// GetString is Get for a string key. It allocates only for a dictionary that [Dict.With] made.
func (d *Dict) GetString(key string) (any, bool) {
	if d == nil {
		return nil, false
	}
	if d.hasChanges() {
		return d.Get(strings.Clone(key)) // The copy keeps key off the heap in all other cases.
	}
	if d.index != nil {
		if i, ok := d.index[key]; ok && i < len(d.entries) {
			return d.entries[i].value, true
		}
		return nil, false
	}
	for i := range d.entries {
		if k, ok := d.entries[i].key.(string); ok && k == key {
			return d.entries[i].value, true
		}
	}
	return nil, false
}

// Overlay is Update, unless merge is set: a dictionary that d already has under the same key is then merged with the new one.
func (d *Dict) Overlay(other *Dict, merge bool) {
	for k, v := range other.All() {
		if add, isDict := v.(*Dict); merge && isDict {
			before, _ := d.Get(k)
			if inner, wasDict := before.(*Dict); wasDict {
				v = Merge(inner, add)
			}
		}
		d.Set(k, v)
	}
}

// Merge returns a copy of old with more laid over it, dictionaries within both included.
func Merge(old, more *Dict) *Dict {
	merged := old.Clone()
	merged.Overlay(more, true)
	return merged
}
