package jinja

import (
	"slices"

	"github.com/drover/drover/internal/template/jinja/syntax"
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
	m.bindParameters(f, args, kwargs)
	m.bindExtras(f, args[min(len(args), len(m.Params)):], kwargs)
	return f.capture(m.Body)
}

// bindParameters removes the keywords that it uses from kwargs. Defaults come last, since they may read any argument.
func (m *macro) bindParameters(f *frame, args []any, kwargs *value.Dict) {
	var absent []int
	for i, name := range m.Params {
		if i < len(args) {
			f.locals.set(name, args[i])
		} else if v, ok := takeKey(kwargs, name); ok {
			f.locals.set(name, v)
		} else {
			f.locals.set(name, f.undefinedf("parameter '%s' was not provided", name))
			absent = append(absent, i)
		}
	}
	for _, i := range absent {
		if m.Defaults[i] != nil {
			f.locals.set(m.Params[i], f.eval(m.Defaults[i]))
		}
	}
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
