package helper

import (
	"slices"

	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/decode"
)

// This file answers questions about variables.

// remote is a mapping that a plugin reads on need: variables, or hostvars.
type remote struct {
	vars  jinja.Vars
	hosts value.Mapping
}

// mapping returns the mapping that a question is about, which is empty if it names none.
func (c *conversation) mapping(q *value.Dict) remote {
	if number, named := get[int](q, "of"); named {
		switch v := c.handedValue(number).(type) {
		case jinja.Scoped:
			return remote{vars: v.Vars}
		case value.Mapping:
			return remote{vars: scope.Layers{}, hosts: v}
		}
	}
	return remote{vars: scope.Layers{}}
}

func (r remote) Get(key any) (any, bool) {
	if r.hosts != nil {
		return r.hosts.Get(key)
	}
	name, _ := key.(string)
	return r.vars.Var(name)
}

func (r remote) keys() []any {
	if r.hosts == nil {
		return value.NewNames(r.vars.Names()).Items()
	}
	keys := []any{}
	for key := range r.hosts.All() {
		keys = append(keys, key)
	}
	return keys
}

// member returns a tuple that has the member of a mapping, or is empty.
func (c *conversation) member(q *value.Dict) (any, error) {
	from := c.mapping(q)
	key, _ := q.Get("key")
	v, ok := from.Get(key)
	if !ok {
		return jinja.Tuple{}, nil
	}
	if field[bool](q, "raw") {
		return jinja.Tuple{v}, nil
	}
	within := c.jinja
	within.Vars = from.vars
	v, err := within.ResolveForeign(v)
	return jinja.Tuple{v}, err
}

// without is variables less those that a plugin has deleted from its copy.
type without struct {
	jinja.Vars
	names []string
}

func (w without) Var(name string) (any, bool) {
	if slices.Contains(w.names, name) {
		return nil, false
	}
	return w.Vars.Var(name)
}

func (w without) Names() []string {
	return slices.DeleteFunc(slices.Clone(w.Vars.Names()), func(name string) bool { return slices.Contains(w.names, name) })
}

// variables returns the variables that a question describes.
func (c *conversation) variables(q *value.Dict) jinja.Vars {
	base := without{c.mapping(q).vars, decode.Texts(field[[]any](q, "without"))}
	return scope.Layers{scope.Dict{Dict: field[*value.Dict](q, "variables")}, base}
}
