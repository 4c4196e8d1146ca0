package jinja

import (
	"math/big"
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
)

// resolve evaluates all of a canonical value, and says whether that changed it.
func (w *walk) resolve(s *scope, raw any) (resolved any, changed bool) {
	from := w.text
	switch v := raw.(type) {
	case nil, int, bool, float64, time.Time, value.Date:
		return raw, false
	case string, []byte:
		resolved = w.export(raw)
	case []any:
		resolved, changed = w.resolveList(s, v)
	case *value.Dict:
		resolved, changed = w.resolveDict(s, v)
	default:
		resolved = w.export(s.wrap(raw))
		changed = true
	}
	if changed {
		w.passMade()
	} else {
		w.passStored(from)
	}
	return resolved, changed
}

func (w *walk) resolveList(s *scope, items []any) (any, bool) {
	if size, sealed := value.SealedList(items); sealed {
		w.passSealed(size)
		return items, false
	}
	w.down(len(items))
	defer w.up()
	w.grow(containerSize + len(items)*slotSize)
	var out []any
	for i, item := range items {
		v, changed := w.resolve(s, item)
		if changed && out == nil {
			out = append(make([]any, 0, len(items)), items[:i]...)
		}
		if out != nil && !isOmit(v) {
			out = append(out, v)
		}
	}
	if out == nil {
		return items, false
	}
	return out, true
}

func (w *walk) resolveDict(s *scope, d *value.Dict) (any, bool) {
	if size, sealed := d.Sealed(); sealed {
		w.passSealed(size)
		return d, false
	}
	w.down(d.Len())
	defer w.up()
	w.grow(containerSize + d.Len()*entrySize)
	out := d
	for key, item := range d.All() {
		v, changed := w.resolve(s, item)
		if changed && out == d {
			out = d.Clone()
		}
		if isOmit(v) {
			out.Delete(key)
		} else if changed {
			out.Set(key, v)
		}
	}
	return out, out != d
}

func isOmit(v any) bool {
	_, ok := v.(value.Omit)
	return ok
}

// export turns a template's value into a resolved canonical one.
func (w *walk) export(v any) any {
	switch x := v.(type) {
	case string:
		w.text += len(x)
		w.passStored(w.text - len(x))
	case []byte:
		w.text += len(x)
		w.passStored(w.text - len(x))
	case *big.Int:
		w.text += x.BitLen() / 3 // its digits
	case *list:
		return w.exportList(x)
	case tuple, rangeValue:
		all := w.exportItems(items(v))
		if w.foreign && is[tuple](v) {
			return Tuple(all.([]any))
		}
		return all
	case *dict:
		if scopes, ok := x.scopes(); ok && w.foreign {
			return scopes
		}
		return w.exportDict(x)
	case nothing:
		return ""
	case *undefined:
		if w.undefined == nil {
			panic(x)
		}
		return w.undefined(x)
	case object:
		failf("Type '%s' is unsupported for variable storage.", x.typeName())
	}
	return v
}

// An undefinedPolicy gives what export puts in place of an undefined member, or
// panics with that member. With no policy, export refuses them all.
type undefinedPolicy func(*undefined) any

func keepUndefined(u *undefined) any { return Broken{u.error()} }

func dropUndefined(u *undefined) any {
	refuseFailed(u)
	return value.Omit{}
}

// refuseFailed lets a policy stand in for what is absent, but never for an error.
func refuseFailed(u *undefined) {
	if u.cause != nil {
		panic(u)
	}
}

func (w *walk) exportList(l *list) any {
	switch {
	case l.names != nil:
		w.text += l.len()
		return l.all()
	case l.added == nil && (l.untouched() || l.isSealed() && l.keptAsRead()):
		v, _ := w.resolve(l.from, slices.Clip(l.items))
		return v
	case l.added != nil && l.keptAsRead():
		return w.exportAdded(l)
	}
	return w.exportItems(l.all())
}

func (w *walk) exportItems(items []any) any {
	w.down(len(items))
	defer w.up()
	w.grow(containerSize + len(items)*slotSize)
	out := make([]any, 0, len(items))
	for _, item := range items {
		if v := w.export(item); !isOmit(v) {
			out = append(out, v)
		}
	}
	w.passMade()
	return value.SealList(out)
}

func (w *walk) exportDict(d *dict) any {
	if raw, ok := d.entries.(*value.Dict); ok && d.untouched() && d.changes == nil {
		v, _ := w.resolve(d.from, raw)
		return v
	}
	if changed, ok := w.exportChanged(d); ok {
		return changed
	}
	from := w.members
	out := w.exportEntries(d.all())
	if w.members-from > value.SealedFrom {
		out.Seal()
	}
	return out
}

func (w *walk) exportEntries(all *value.Dict) *value.Dict {
	w.down(all.Len())
	defer w.up()
	w.grow(containerSize + all.Len()*entrySize)
	out := value.NewDict()
	for key, item := range all.All() {
		if _, isTuple := key.(tuple); isTuple {
			key = repr(key) // canonical values have no tuples, and a list cannot be a key
		}
		name, _ := key.(string)
		w.text += len(name)
		if v := w.export(item); !isOmit(v) {
			out.Set(key, v)
		}
	}
	w.passMade()
	return out
}

func export(v any) any {
	var w walk
	return w.export(v)
}
