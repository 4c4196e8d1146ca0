package scope

import (
	"slices"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// Dict is a layer made of a dictionary, which may be nil.
type Dict struct{ *value.Dict }

// Var implements [jinja.Vars].
func (d Dict) Var(name string) (any, bool) {
	if d.Len() == 0 {
		return nil, false
	}
	return d.GetString(name)
}

// Names implements [jinja.Vars].
func (d Dict) Names() []string {
	names := make([]string, 0, d.Len())
	for k := range d.All() {
		if name, ok := k.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// Layers is several layers as one, strongest first.
type Layers []jinja.Vars

// Var implements [jinja.Vars].
func (l Layers) Var(name string) (any, bool) {
	for _, layer := range l {
		if v, ok := layer.Var(name); ok {
			return v, true
		}
	}
	return nil, false
}

// Names implements [jinja.Vars], weakest layer first.
func (l Layers) Names() []string {
	var names []string
	seen := map[string]bool{}
	for _, layer := range slices.Backward(l) {
		for _, name := range layer.Names() {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Stack returns layers, strongest first, as one. With merge, as under hash_behaviour = merge,
// a variable that is a dictionary is merged with those below it.
func Stack(layers []jinja.Vars, merge bool) jinja.Vars {
	if merge {
		return merging{layers}
	}
	return Layers(layers)
}

type merging struct{ Layers }

// Var merges down to the first value that is no dictionary. A template is none, whatever it would give.
func (m merging) Var(name string) (any, bool) {
	var dicts []*value.Dict
	for _, layer := range m.Layers {
		v, ok := layer.Var(name)
		if !ok {
			continue
		}
		if dict, isDict := v.(*value.Dict); isDict {
			dicts = append(dicts, dict)
			continue
		}
		// What cannot be read might be a dictionary, and part of the answer.
		if dicts == nil || isUnknown(v) {
			return v, true
		}
		break
	}
	if dicts == nil {
		return nil, false
	}
	all := dicts[len(dicts)-1]
	for _, dict := range slices.Backward(dicts[:len(dicts)-1]) {
		all = value.Merge(all, dict)
	}
	return all, true
}

func isUnknown(v any) bool {
	switch v.(type) {
	case jinja.Broken, value.Missing:
		return true
	}
	return false
}
