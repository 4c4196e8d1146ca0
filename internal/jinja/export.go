package jinja

import (
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
)

// resolve evaluates all of a canonical value, and says whether that changed it.
func (w *walk) resolve(s *scope, raw any) (resolved any, changed bool) {
	switch v := raw.(type) {
	case nil, string, int, bool, float64, []byte, time.Time, value.Date:
		return raw, false
	case []any:
		return w.resolveList(s, v)
	case *value.Dict:
		return w.resolveDict(s, v)
	}
	return w.export(s.wrap(raw)), true
}

func (w *walk) resolveList(s *scope, items []any) (any, bool) {
	w.down(len(items))
	defer w.up()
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
	w.down(d.Len())
	defer w.up()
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
	case *list:
		return w.exportList(x)
	case tuple, rangeValue:
		return w.exportItems(items(v))
	case *dict:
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
		return l.items
	case l.untouched():
		v, _ := w.resolveList(l.from, slices.Clip(l.items))
		return v
	}
	return w.exportItems(l.all())
}

func (w *walk) exportItems(items []any) any {
	w.down(len(items))
	defer w.up()
	out := make([]any, 0, len(items))
	for _, item := range items {
		if v := w.export(item); !isOmit(v) {
			out = append(out, v)
		}
	}
	return out
}

func (w *walk) exportDict(d *dict) any {
	if raw, ok := d.entries.(*value.Dict); ok && d.untouched() {
		v, _ := w.resolveDict(d.from, raw)
		return v
	}
	all := d.all()
	w.down(all.Len())
	defer w.up()
	out := value.NewDict()
	for key, item := range all.All() {
		if _, isTuple := key.(tuple); isTuple {
			key = repr(key) // canonical values have no tuples, and a list cannot be a key
		}
		if v := w.export(item); !isOmit(v) {
			out.Set(key, v)
		}
	}
	return out
}

func export(v any) any {
	var w walk
	return w.export(v)
}
