package jinja

import (
	"cmp"
	"math/big"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/drover/drover/internal/value"
)

// About how many bytes the parts of values take.
const (
	slotSize      = 16 // a member of a list, or the header of a string
	entrySize     = 64 // an entry of a dictionary
	containerSize = 96
	sharedFrom    = 8 // members; smaller storage is counted each time that it is met
)

// A census adds up the memory that a render can still reach, leaving out the
// variables' own. Its result depends on the template and its data alone, not on
// the garbage collector or on what else the process does.
type census struct {
	number  int
	blocks  []string // in the order of their addresses, none within another
	reached []bool   // for each block
	// extent has how much of the storage at an address has been counted.
	extent map[uintptr]int
	// pending has what is still to be looked into. Values can be nested too deeply for recursion.
	pending       []any
	bytes, visits int
}

// address returns where a string, slice or pointer points. Go never moves what is on its heap.
func address(v any) uintptr { return reflect.ValueOf(v).Pointer() }

// textAddress is address without the cost of reflection, which would be most of a census.
func textAddress(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }

// takeCensus sets live, forgets the blocks that are out of reach, and returns how many values it met.
func (b *budget) takeCensus() (visits int) {
	b.censuses++
	c := census{number: b.censuses, blocks: outermost(b.blocks), extent: map[uintptr]int{}}
	c.reached = make([]bool, len(c.blocks))
	c.meetAll(b.held)
	for len(c.pending) > 0 && c.bytes <= maxMemory {
		last := len(c.pending) - 1
		v := c.pending[last]
		c.pending = c.pending[:last]
		c.open(v)
	}
	b.blocks = nil
	for i, block := range c.blocks {
		if c.reached[i] {
			b.blocks = append(b.blocks, block)
		}
	}
	b.live = c.bytes
	return c.visits + len(c.blocks)
}

// outermost sorts texts by address, and drops those that are parts of others.
func outermost(texts []string) (kept []string) {
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(cmp.Compare(textAddress(a), textAddress(b)), len(b)-len(a)) })
	for _, text := range texts {
		if len(kept) == 0 || !within(text, kept[len(kept)-1]) {
			kept = append(kept, text)
		}
	}
	return kept
}

func within(part, whole string) bool {
	offset := textAddress(part) - textAddress(whole) // huge if part comes first
	return len(part) <= len(whole) && offset <= uintptr(len(whole)-len(part))
}

// counted returns how many of the first n units of storage were counted before, and notes the rest.
func (c *census) counted(storage uintptr, n int) int {
	before := c.extent[storage]
	c.extent[storage] = max(before, n)
	return min(before, n)
}

func (c *census) meet(v any) {
	c.visits++
	switch x := v.(type) {
	case nil, bool:
	case int, float64:
		c.bytes += 8
	case string:
		c.text(x)
	case []byte:
		c.bytes += len(x) - c.counted(address(v), len(x))
	case *big.Int:
		c.bytes += containerSize + x.BitLen()/8
	case *list:
		c.meetContainer(v, &x.lazy)
	case *dict:
		c.meetContainer(v, &x.lazy)
	case tuple, []any, *value.Dict:
		c.bytes += 2 * slotSize
		c.pending = append(c.pending, v)
	default:
		c.meetObject(v)
	}
}

func (c *census) meetAll(values []any) {
	for _, v := range values {
		c.meet(v)
	}
}

func (c *census) meetContainer(v any, z *lazy) {
	if z.census != c.number {
		z.census = c.number
		c.bytes += containerSize
		c.pending = append(c.pending, v)
	}
}

func (c *census) meetObject(v any) {
	if p := reflect.ValueOf(v); p.Kind() == reflect.Pointer && !p.IsNil() && c.counted(p.Pointer(), 1) == 0 {
		c.bytes += containerSize
		c.pending = append(c.pending, v)
	}
}

func (c *census) text(s string) {
	c.bytes += slotSize
	i := sort.Search(len(c.blocks), func(i int) bool { return textAddress(c.blocks[i]) > textAddress(s) }) - 1
	switch {
	case i >= 0 && within(s, c.blocks[i]):
		if !c.reached[i] {
			c.reached[i] = true
			c.bytes += len(c.blocks[i])
		}
	case len(s) < longText:
		c.bytes += len(s)
	default:
		c.bytes += len(s) - c.counted(textAddress(s), len(s))
	}
}

// open meets what v refers to.
func (c *census) open(v any) {
	switch x := v.(type) {
	case *list:
		if c.openLazy(&x.lazy) {
			c.openItems(x.items)
		}
		if x.added != nil {
			c.meetAll([]any{x.added.before, x.added.after})
		}
	case *dict:
		if x.changes != nil {
			c.meet(x.changes)
		}
		if entries, plain := x.entries.(*value.Dict); c.openLazy(&x.lazy) && plain {
			c.openEntries(entries)
		}
	case tuple:
		c.openItems(x)
	case []any:
		c.openItems(x)
	case *value.Dict:
		c.openEntries(x)
	case *frame:
		c.meetAll([]any{x.parent, x.run, x.out, x.family})
		c.openBindings(x.locals)
	case *run:
		c.openRun(x)
	case *scope:
		for _, result := range x.results {
			c.meet(result.made)
		}
	case *output:
		c.bytes += cap(x.text)
		c.meet(x.first)
		c.text(x.long)
	default:
		c.openObject(v)
	}
}

// openLazy reports whether a container's storage is the render's own, and not a variable's.
func (c *census) openLazy(z *lazy) bool {
	if !z.linked || c.counted(address(z.read), 1) == 0 {
		for _, member := range z.read {
			c.bytes += entrySize
			c.meet(member)
		}
	}
	c.meet(z.from)
	return !z.stored && (!z.raw || z.from != nil && z.from.adopted)
}

func (c *census) openItems(items []any) {
	if len(items) >= sharedFrom {
		items = items[c.counted(address(&items[0]), len(items)):]
	}
	c.bytes += len(items) * slotSize
	c.meetAll(items)
}

func (c *census) openEntries(d *value.Dict) {
	if d.Len() >= sharedFrom && c.counted(address(d), 1) > 0 {
		return
	}
	c.bytes += d.Len() * entrySize
	for key, member := range d.All() {
		c.meet(key)
		c.meet(member)
	}
}

func (c *census) openBindings(all bindings) {
	for _, b := range all {
		c.bytes += 2 * slotSize
		c.meet(b.value)
	}
}

func (c *census) openRun(r *run) {
	c.meet(r.scope)
	c.openBindings(r.read)
	for _, t := range r.loaded {
		c.text(t.src)
	}
	for _, m := range r.modules {
		c.meet(m)
	}
}

func (c *census) openObject(v any) {
	switch x := v.(type) {
	case *namespace:
		c.openEntries(x.attrs)
	case *loop:
		c.meet(x.outer)
		c.meet(x.lastChanged)
		c.openItems(x.source)
		c.openItems(x.items)
	case *macro:
		c.meet(x.home)
	case *block:
		c.meet(x.home)
	case *family:
		c.meet(x.root)
	case *module:
		c.openBindings(x.exports)
		c.open(&x.out)
	case *boundMethod:
		c.meet(x.self)
	case *cycler:
		c.openItems(x.items)
	case *joiner:
		c.meet(x.separator)
	case *undefined:
		c.meet(x.key)
		c.bytes += x.size
	}
}
