package jinja

import (
	"slices"

	"github.com/drover/drover/internal/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

type macro struct {
	*syntax.Macro
	home *frame
}

func (*macro) typeName() string { return "Macro" }

func (m *macro) attr(name string) (any, bool) {
	switch name {
	case "name":
		return m.Name, true
	case "arguments":
		return tuple(stringList(m.Params).items), true
	case "catch_varargs":
		return m.Varargs, true
	case "catch_kwargs":
		return m.Kwargs, true
	case "caller":
		return m.Caller, true
	}
	return nil, false
}

func (m *macro) call(s *scope, args []any, kwargs *value.Dict) (result any) {
	defer s.leave(s.enter(), &result)
	f := m.home.child()
	if kwargs != nil {
		kwargs = kwargs.Clone()
	}
	for i, name := range m.Params {
		f.locals.set(name, m.argument(f, i, args, kwargs))
	}
	m.bindExtras(f, args[min(len(args), len(m.Params)):], kwargs)
	return f.capture(m.Body)
}

// argument returns parameter i's value, and removes it from kwargs if it was there.
func (m *macro) argument(f *frame, i int, args []any, kwargs *value.Dict) any {
	if i < len(args) {
		return args[i]
	}
	if v, ok := takeKey(kwargs, m.Params[i]); ok {
		return v
	}
	if m.Defaults[i] == nil {
		return f.undefinedf("parameter '%s' was not provided", m.Params[i])
	}
	return f.eval(m.Defaults[i])
}

func takeKey(d *value.Dict, key any) (any, bool) {
	v, ok := d.Get(key)
	if ok {
		d.Delete(key)
	}
	return v, ok
}

func (m *macro) bindExtras(f *frame, args []any, kwargs *value.Dict) {
	if m.Caller && !slices.Contains(m.Params, "caller") {
		caller, ok := takeKey(kwargs, "caller")
		if !ok {
			caller = f.undefinedf("No caller defined")
		}
		f.locals.set("caller", caller)
	}
	if m.Kwargs {
		f.locals.set("kwargs", newDict(kwargs))
	} else if kwargs.Len() > 0 {
		failf("macro '%s' takes no keyword argument '%s'", m.Name, kwargs.Keys()[0])
	}
	if m.Varargs {
		f.locals.set("varargs", tuple(args))
	} else if len(args) > 0 {
		failf("macro '%s' takes not more than %d argument(s)", m.Name, len(m.Params))
	}
}
