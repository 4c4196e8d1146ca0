package jinja

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
)

// A scope evaluates the templates of one set of variables, each at most once.
// A nil scope evaluates nothing: it shows a Deferred as its source.
type scope struct {
	*session
	vars    Vars
	results map[*Template]any
}

type inProgress struct{}

// needsWrap reports whether a canonical value has another form inside templates.
func needsWrap(raw any) bool {
	switch raw.(type) {
	case nil, string, int, bool, float64:
		return false
	}
	return true
}

// wrap turns a canonical value into a template's value. It copies nothing, and
// leaves members to be wrapped when they are read.
func (s *scope) wrap(raw any) any {
	switch v := raw.(type) {
	case nil, string, int, bool, float64:
	case []any:
		return &list{items: v, lazy: lazy{raw: true, from: s}}
	case *value.Dict:
		return &dict{entries: v, lazy: lazy{raw: true, from: s}}
	case *value.Names:
		return &list{items: v.Items(), names: v}
	case Scoped:
		return &dict{entries: varsMapping(v), lazy: lazy{raw: true, from: s.sibling(v.Vars)}}
	case value.Deferred:
		if s == nil {
			return v.Source()
		}
		return s.deferred(v)
	case value.Mapping:
		return &dict{entries: v, lazy: lazy{raw: true, from: s}}
	case Broken:
		if s == nil {
			return v.Err.Error()
		}
		return s.undefinedOrFail(v.Err)
	}
	return raw
}

// inert wraps a canonical value without evaluating any of it.
func inert(raw any) any { return (*scope)(nil).wrap(raw) }

func (s *scope) sibling(vars Vars) *scope {
	if s == nil {
		return nil
	}
	return &scope{session: s.session, vars: vars}
}

func (s *scope) deferred(d value.Deferred) any {
	switch d := d.(type) {
	case *Template:
		return s.result(d)
	case value.Lazy:
		return d()
	case value.Secret:
		plain := must(d.Reveal())
		if s.revealed == nil {
			s.revealed = map[string]bool{}
		}
		s.revealed[plain] = true
		return plain
	}
	panic(failure{fmt.Errorf("cannot evaluate a value of type %T", d)})
}

func (s *scope) result(t *Template) any {
	v, known := s.results[t]
	if _, looped := v.(inProgress); looped {
		failLimit("recursive loop detected in template %q", t.src)
	}
	if !known {
		if s.results == nil {
			s.results = map[*Template]any{}
		}
		s.results[t] = inProgress{}
		v = s.render(t)
		s.results[t] = v
	}
	return shallowCopy(v)
}

// varsMapping shows variables as a value.Mapping.
type varsMapping Scoped

func (m varsMapping) Len() int { return len(m.Vars.Names()) }

func (m varsMapping) Get(key any) (any, bool) {
	if name, ok := key.(string); ok {
		return m.Vars.Var(name)
	}
	return nil, false
}

func (m varsMapping) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for _, name := range m.Vars.Names() {
			if v, ok := m.Vars.Var(name); ok && !yield(name, v) {
				return
			}
		}
	}
}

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
		if !w.dropUndefined {
			panic(x)
		}
		return value.Omit{}
	case object:
		failf("Type '%s' is unsupported for variable storage.", x.typeName())
	}
	return v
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
