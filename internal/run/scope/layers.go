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
