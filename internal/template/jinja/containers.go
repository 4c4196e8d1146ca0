package jinja

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

// Inside templates a value is a canonical scalar, value.Omit, a *list, tuple,
// rangeValue or *dict, an object, *undefined or nothing.

// An object is a value that exists only inside templates, such as loop or a macro.
type object interface {
	typeName() string
	attr(name string) (any, bool)
}

// lazy is the state of a container that may still show a stored value.
type lazy struct {
	raw     bool // members are canonical values, to be wrapped by from
	mayGrow bool // no other container uses the room beyond the end of the storage
	stored  bool // the storage is a variable's
	owned   bool // the storage is this container's alone, so it may change
	linked  bool // read is shared with the containers that were made by adding to this one
	checked int  // so many of the first members are known not to be undefined
	paid    int  // how many members have been counted as steps
	census  int  // the last that has counted it
	from    *scope
	read    map[any]any // members that were wrapped one by one, kept so that changes to them last
}

func (z *lazy) untouched() bool { return z.raw && len(z.read) == 0 }

// unpaid returns how many of n members are new since it was last asked.
func (z *lazy) unpaid(n int) int {
	fresh := max(n-z.paid, 0)
	z.paid = n
	return fresh
}

// printedKey stands in lazy.read for a key that is neither a string nor an int.
type printedKey string

func (z *lazy) member(key, v any) any {
	if !z.raw || !needsWrap(v) {
		return v
	}
	switch key.(type) {
	case string, int:
	default:
		key = printedKey(repr(key))
	}
	if wrapped, ok := z.read[key]; ok {
		return wrapped
	}
	v = z.from.wrap(v)
	if z.read == nil {
		z.read = map[any]any{}
	}
	z.read[key] = v
	return v
}

// wrapAll is member for a pass over all members, which need not remember each.
func (z *lazy) wrapAll(key, v any) any {
	if z.read != nil {
		return z.member(key, v)
	}
	return z.from.wrap(v)
}

type list struct {
	lazy
	items []any
	names *value.Names // if the members are exactly these; items is then nil until all is called
	front []any        // room just before items, which no other list uses
	added *addition    // if not nil, the list is raw, and has more members than items
}

type tuple []any

func newList(items []any) *list { return &list{items: items, lazy: lazy{owned: true}} }

func stringList(texts []string) *list {
	checkItems(len(texts))
	return newList(mapSlice(texts, func(s string) any { return s }))
}

func mapSlice[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func (l *list) len() int {
	if l.names != nil {
		return l.names.Len()
	}
	return len(l.added.first()) + len(l.items) + len(l.added.last())
}

func (l *list) at(i int) any {
	if l.names != nil {
		return l.names.At(i)
	}
	first := l.added.first()
	if i < len(first) {
		return first[i]
	}
	i -= len(first)
	if i >= len(l.items) {
		return l.added.last()[i-len(l.items)]
	}
	return l.member(i, l.items[i])
}

// all returns the members, which the caller must not change.
func (l *list) all() []any {
	if l.names != nil {
		l.items = l.names.Items()
	}
	if l.raw && slices.ContainsFunc(l.items, needsWrap) {
		wrapped := make([]any, len(l.items))
		for i, v := range l.items {
			wrapped[i] = l.wrapAll(i, v)
		}
		l.items, l.owned, l.stored = wrapped, true, false
	}
	l.raw, l.read = false, nil
	if l.added != nil {
		l.flatten()
	}
	return l.items
}

// edit makes items safe to change.
func (l *list) edit() *list {
	if l.all(); !l.owned {
		*l = *newList(slices.Clone(l.items))
	}
	l.checked = 0
	return l
}

type dict struct {
	lazy
	entries value.Mapping // a *value.Dict unless raw
	changes *dict         // if not nil, the dictionary is raw, and these are laid over entries
	newKeys int           // how many keys of changes are not in entries
}

func newDict(d *value.Dict) *dict { return &dict{entries: d.Clone(), lazy: lazy{owned: true}} }

func ownDict(d *value.Dict) *dict { return &dict{entries: d, lazy: lazy{owned: true}} }

func (d *dict) len() int { return d.entries.Len() + d.newKeys }

func (d *dict) has(key any) bool {
	_, ok := d.entries.Get(hashable(key))
	return ok || d.changes != nil && d.changes.has(key)
}

func (d *dict) get(key any) (any, bool) {
	if d.changes != nil && d.changes.has(key) {
		return d.changes.get(key)
	}
	v, ok := d.entries.Get(hashable(key))
	return d.member(key, v), ok
}

func (d *dict) keys() []any {
	if d.changes != nil {
		return d.all().Keys()
	}
	keys := make([]any, 0, d.entries.Len())
	for k := range d.entries.All() {
		keys = append(keys, k)
	}
	return keys
}

// all returns the entries, which the caller must not change.
func (d *dict) all() *value.Dict {
	if d.raw {
		wrapped := value.NewDict()
		for k, v := range d.entries.All() {
			wrapped.Set(k, d.wrapAll(k, v))
		}
		if d.changes != nil {
			wrapped.Update(d.changes.all())
			defer d.from.pay(d, wrapped.Len()/itemsPerStep, wrapped.Len()*entrySize)
		}
		*d = *ownDict(wrapped)
	}
	return d.entries.(*value.Dict)
}

// edit returns entries that are safe to change.
func (d *dict) edit() *value.Dict {
	if all := d.all(); !d.owned {
		*d = *newDict(all)
	}
	d.checked = 0
	return d.all()
}

func (d *dict) pairs() []any {
	pairs := make([]any, 0, d.len())
	for k, v := range d.all().All() {
		pairs = append(pairs, tuple{k, v})
	}
	return pairs
}

// shallowCopy returns a container that shares v's storage until either changes.
func shallowCopy(v any) any {
	switch x := v.(type) {
	case *list:
		x.owned = false
		c := *x
		// The copy is more likely to be added to, so it gets the room.
		x.mayGrow = false
		x.front = nil
		c.copyRead()
		return &c
	case *dict:
		x.owned = false
		c := *x
		x.mayGrow = false
		c.copyRead()
		if c.changes != nil {
			c.changes = shallowCopy(c.changes).(*dict)
		}
		return &c
	}
	return v
}

func (z *lazy) copyRead() {
	if !z.linked {
		z.read = maps.Clone(z.read)
	}
}

// hashable returns key, which must be fit to be a key of a mapping.
func hashable(key any) any {
	switch k := key.(type) {
	case *list, *dict, *undefined:
		failf("unhashable type: '%s'", typeName(defined(key)))
	case tuple:
		if !scalarKey(k) {
			var w walk
			w.checkKey(k)
		}
	}
	return key
}

func scalarKey(t tuple) bool { return !slices.ContainsFunc(t, needsWrap) }

func (w *walk) checkKey(t tuple) {
	w.down(len(t))
	defer w.up()
	for _, v := range t {
		if inner, ok := v.(tuple); ok {
			w.checkKey(inner)
		} else {
			hashable(v)
		}
	}
}

// rangeValue is Python's range, which costs nothing until it is listed.
type rangeValue struct{ start, stop, step int }

func (r rangeValue) len() int {
	span, step := uint(r.stop-r.start), uint(r.step)
	if r.step < 0 {
		span, step = -span, -step
	}
	if r.start == r.stop || (r.start < r.stop) != (r.step > 0) {
		return 0
	}
	return int(min((span-1)/step+1, ^uint(0)>>1))
}

func (r rangeValue) at(i int) any { return r.start + i*r.step }

// tryItems returns what a loop over v yields, which the caller must not change.
func tryItems(v any) ([]any, bool) {
	switch x := defined(v).(type) {
	case *list:
		return x.all(), true
	case tuple:
		return x, true
	case *dict:
		return x.keys(), true
	case string:
		return stringList(characters(x)).items, true
	case []byte:
		checkItems(len(x))
		return mapSlice(x, func(b byte) any { return int(b) }), true
	case rangeValue:
		checkItems(x.len())
		all := make([]any, x.len())
		for i := range all {
			all[i] = x.at(i)
		}
		return all, true
	case nothing:
		return nil, true
	}
	return nil, false
}

func items(v any) []any {
	all, ok := tryItems(v)
	if !ok {
		failf("'%s' object is not iterable", typeName(v))
	}
	return all
}

// characters splits s, keeping each byte that is not UTF-8 as a character of its own.
func characters(s string) []string {
	count := utf8.RuneCountInString(s)
	checkItems(count)
	chars := make([]string, 0, count)
	for s != "" {
		_, n := utf8.DecodeRuneInString(s)
		chars, s = append(chars, s[:n]), s[n:]
	}
	return chars
}

func tryLength(v any) (int, bool) {
	switch x := v.(type) {
	case string:
		return utf8.RuneCountInString(x), true
	case *list:
		return x.len(), true
	case *dict:
		return x.len(), true
	case tuple:
		return len(x), true
	case []byte:
		return len(x), true
	case rangeValue:
		return x.len(), true
	case *loop:
		return x.len(), true
	case nothing:
		return 0, true
	}
	return 0, false
}

func length(v any) int {
	n, ok := tryLength(v)
	if !ok {
		failf("object of type '%s' has no len()", typeName(defined(v)))
	}
	return n
}

// isSequence reports whether v is a list in all but name.
func isSequence(v any) bool {
	switch v.(type) {
	case *list, tuple, rangeValue:
		return true
	}
	return false
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func asDict(v any) *dict {
	d, ok := v.(*dict)
	if !ok {
		wrongType(v, "a dictionary")
	}
	return d
}

func asString(v any) string {
	s, ok := v.(string)
	if !ok {
		wrongType(v, "a string")
	}
	return s
}

func typeName(v any) string {
	switch x := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case []byte:
		return "bytes"
	case *list:
		return "list"
	case tuple:
		return "tuple"
	case rangeValue:
		return "range"
	case *dict:
		return "dict"
	case time.Time:
		return "datetime"
	case value.Date:
		return "date"
	case value.Omit:
		return "_OmitType"
	case *undefined:
		return "UndefinedMarker"
	case nothing:
		return "Undefined"
	case object:
		return x.typeName()
	}
	return fmt.Sprintf("%T", v)
}
