package jinja

import (
	"math/big"
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
)

// The result of a variable's template is frozen: made canonical, without evaluating any more of it.
// Each reader wraps it anew, so none sees another's changes, and it can outlast its render.

// A bound is a part of a frozen value that is still as it was stored. It may hold templates.
type bound struct {
	stored any    // nil for the variables themselves
	to     *owner // whose variables its templates see; nil for those of the frozen value's template
}

// An owner is a sibling scope, apart from its render.
type owner struct{ vars Vars }

func (s *scope) wrapBound(b bound) any {
	if b.to == nil {
		return s.wrap(b.stored)
	}
	from := s.siblings[b.to]
	if from == nil {
		from = s.sibling(b.to.vars)
		from.remember(b.to)
	}
	if b.stored == nil {
		return from.wrapVars(b.to.vars)
	}
	return from.wrap(b.stored)
}

// remember has what is bound to o use s, which evaluates each template once, for the rest of the render.
func (s *scope) remember(o *owner) {
	if s.siblings == nil {
		s.siblings = map[*owner]*scope{}
	}
	s.owner = o
	s.siblings[o] = s
}

// A freezer freezes the result of one template.
type freezer struct {
	scope   *scope
	depth   int
	members int // that it has passed
	bytes   int // of the frozen value, with shared parts counted each time
	failed  bool
}

const (
	maxFrozenDepth = 100
	// maxInspected is how many members of a stored value are looked at to find that it needs no bound.
	maxInspected = 64
)

// freeze returns v frozen, unless it sets failed: for a value that is vast, or that has no canonical form.
func (z *freezer) freeze(v any) any {
	z.members++
	z.bytes += slotSize
	// Beyond this, export has to see which parts were made and which only handed on.
	z.failed = z.failed || z.bytes > maxMemory/2 || z.depth > maxFrozenDepth
	if z.failed {
		return nil
	}
	switch x := v.(type) {
	case nil, bool, int, float64, time.Time, value.Date, value.Omit, rangeValue, nothing:
	case string, []byte, *big.Int:
		size, _ := value.Measure(v, 0)
		z.count(size)
	case tuple:
		return Tuple(z.items(x))
	case *list:
		return z.list(x)
	case *dict:
		return z.dict(x)
	default:
		z.failed = true
	}
	return v
}

func (z *freezer) count(size value.Size) {
	z.bytes += structureOf(size) + size.Text
	z.failed = z.failed || z.bytes > maxMemory/2
}

func (z *freezer) items(items []any) []any {
	z.depth++
	defer func() { z.depth-- }()
	z.bytes += containerSize
	return mapSlice(items, z.freeze)
}

func (z *freezer) entries(d *value.Dict) *value.Dict {
	z.depth++
	defer func() { z.depth-- }()
	z.bytes += containerSize + d.Len()*entrySize
	frozen := value.NewDict()
	frozen.Grow(d.Len())
	for key, member := range d.All() {
		name, _ := key.(string)
		z.bytes += len(name)
		z.failed = z.failed || is[tuple](key)
		if z.failed {
			break
		}
		frozen.Set(key, z.freeze(member))
	}
	return frozen
}

func (z *freezer) list(l *list) any {
	switch {
	case l.names != nil:
		z.bytes += l.len() * slotSize
		return l.names
	case !l.raw:
		return z.sealedList(z.items(l.items))
	case !l.keptAsRead():
		return z.sealedList(z.readList(l))
	case l.added == nil:
		return z.stored(slices.Clip(l.items), l.from)
	}
	before, after := z.items(l.added.first()), z.items(l.added.last())
	z.stored(l.items, l.from)
	// Otherwise joining them would copy the list.
	z.failed = z.failed || !value.IsResolved(before) || !value.IsResolved(after)
	if z.failed {
		return nil
	}
	return value.JoinLists(before, l.items, after)
}

func (z *freezer) sealedList(items []any) []any {
	if z.failed {
		return nil
	}
	return value.SealList(items)
}

// readList freezes a raw list of which some members were evaluated or changed.
func (z *freezer) readList(l *list) []any {
	middle := make([]any, len(l.items))
	for i, stored := range l.items {
		middle[i] = z.member(&l.lazy, i, stored)
	}
	return slices.Concat(z.items(l.added.first()), middle, z.items(l.added.last()))
}

func (z *freezer) member(of *lazy, key, stored any) any {
	z.depth++
	defer func() { z.depth-- }()
	if read, ok := of.read[key]; ok {
		return z.freeze(read)
	}
	return z.stored(stored, of.from)
}

func (z *freezer) dict(d *dict) any {
	before := z.members
	var frozen *value.Dict
	switch entries := d.entries.(type) {
	case *value.Dict:
		if d.raw {
			return z.rawDict(d, entries)
		}
		frozen = z.entries(entries)
	case varsMapping:
		if d.isAsStored() {
			return bound{to: z.ownerOf(d.from)}
		}
	default:
		if d.isAsStored() {
			return z.stored(entries, d.from)
		}
	}
	z.failed = z.failed || frozen == nil
	if !z.failed && z.members-before > value.SealedFrom {
		frozen.Seal()
	}
	return frozen
}

// isAsStored reports whether reading the members of a live mapping anew would give the same.
func (d *dict) isAsStored() bool {
	changes, known := d.differences()
	return known && changes.Len() == 0
}

func (z *freezer) rawDict(d *dict, entries *value.Dict) any {
	changes, known := d.differences()
	switch {
	case !known:
		z.failed = true
		return nil
	case changes.Len() == 0:
		return z.stored(entries, d.from)
	case d.isSealed():
		z.stored(entries, d.from)
		changes = z.entries(changes)
		z.failed = z.failed || !value.IsResolved(changes)
		if z.failed {
			return nil
		}
		return entries.With(changes)
	}
	frozen := value.NewDict()
	for key, stored := range entries.All() {
		frozen.Set(key, z.stored(stored, d.from))
	}
	frozen.Update(z.entries(changes))
	return frozen
}

// stored freezes a canonical value that from would wrap.
func (z *freezer) stored(v any, from *scope) any {
	z.members++
	z.bytes += slotSize
	// What a render has parsed is worth a look at all of it, which costs less than the parsing did.
	made := from != nil && from.adopted
	if size, resolved := value.Measure(v, choose(made, maxSteps, maxInspected)); resolved {
		z.count(size)
		return v
	}
	z.failed = z.failed || from == nil || made
	if z.failed {
		return nil
	}
	return bound{v, z.ownerOf(from)}
}

func (z *freezer) ownerOf(s *scope) *owner {
	if s == z.scope {
		// With an owner, it may have been reached through hostvars, and then is not just any scope that has the template.
		z.failed = z.failed || s.owner != nil
		return nil
	}
	if s.owner == nil {
		s.remember(&owner{s.vars})
	}
	return s.owner
}
