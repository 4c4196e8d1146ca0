package jinja

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/value"
)

const (
	filterKind   = "filter"
	testKind     = "test"
	methodKind   = "method"
	functionKind = "function"
)

// A library holds the builtins. It never changes once built.
type library struct {
	filters, tests table
	globals        map[string]any

	stringMethods, bytesMethods, listMethods, tupleMethods, dictMethods    table
	numberMethods, timeMethods, durationMethods, loopMethods, cycleMethods table
}

var builtins = sync.OnceValue(func() *library {
	lib := &library{
		filters: table{}, tests: table{},
		globals:       map[string]any{"omit": value.Omit{}},
		stringMethods: named(methodKind, stringMethods()), bytesMethods: named(methodKind, bytesMethods()),
		listMethods: named(methodKind, listMethods(), tupleMethods()), tupleMethods: named(methodKind, tupleMethods()),
		dictMethods: named(methodKind, dictMethods()), numberMethods: named(methodKind, numberMethods()),
		timeMethods: named(methodKind, timeMethods()), durationMethods: named(methodKind, durationMethods()),
		loopMethods: named(methodKind, loopMethods()), cycleMethods: named(methodKind, cyclerMethods()),
	}
	lib.filters.add(named(filterKind,
		coreFilters(), mathFilters(), timeFilters(), selectionFilters(), listFilters(), dictFilters(), textFilters(),
		regexFilters(), webFilters(), pathFilters(), encodingFilters(), cryptoFilters(),
	), "ansible.builtin", "ansible.legacy")
	lib.tests.add(named(testKind, valueTests(), resultTests(), fileTests()), "ansible.builtin", "ansible.legacy")
	lib.filters.add(named(filterKind, addressFilters()), "ansible.utils", "ansible.netcommon")
	lib.tests.add(addressTests())
	lib.filters.add(named(filterKind, table{"json_query": def("expr", jsonQuery)}), "community.general")
	for name, fn := range named(filterKind, generalFilters()) {
		lib.filters["community.general."+name] = fn
	}
	for name, fn := range named(functionKind, globalFunctions()) {
		lib.globals[name] = fn
	}
	return lib
})

// named merges tables and tells each builtin its kind and name.
func named(kind string, tables ...table) table {
	all := table{}
	for _, t := range tables {
		maps.Copy(all, t)
	}
	for name, fn := range all {
		all[name] = new(*fn)
		all[name].kind, all[name].name = kind, name
		all[name].cost = costs[name]
	}
	return all
}

// add enters builtins under their short names, and those names in each collection.
func (t table) add(from table, collections ...string) {
	for name, fn := range from {
		t[name] = fn
		for _, collection := range collections {
			t[collection+"."+name] = fn
		}
	}
}

func (lib *library) methodsOf(v any) table {
	switch v.(type) {
	case *dict:
		return lib.dictMethods
	case string:
		return lib.stringMethods
	case *list:
		return lib.listMethods
	case tuple, rangeValue:
		return lib.tupleMethods
	case []byte:
		return lib.bytesMethods
	case int, float64:
		return lib.numberMethods
	case time.Time, value.Date:
		return lib.timeMethods
	case duration:
		return lib.durationMethods
	case *loop:
		return lib.loopMethods
	case *cycler:
		return lib.cycleMethods
	}
	return nil
}

// find returns the named filter or test, or nil.
func (lib *library) find(env *Env, kind, name string) *builtin {
	if env != nil {
		if f := choose(kind == filterKind, env.Filters, env.Tests)[strings.TrimPrefix(name, "ansible.legacy.")]; f != nil {
			return hostFunction(kind, name, f)
		}
	}
	return choose(kind == filterKind, lib.filters, lib.tests)[name]
}

func (s *scope) function(kind, name string) *builtin {
	fn := s.lib.find(s.Env, kind, name)
	if s.Env.Foreign != nil && (fn == nil || !fn.ofHost) {
		f, err := s.Env.Foreign.Function(s.Ctx, kind, name, fn != nil)
		if err != nil || fn == nil {
			s.spoil() // A role that is yet to be included may bring it.
		}
		if must(f, err) != nil {
			s.spoil()
			return foreignFunction(kind, name, f)
		}
		s.depend(dependency{kind: kind, name: name})
	}
	if fn == nil {
		failf("No %s named '%s'.", kind, name)
	}
	return fn
}

// exists reports whether there is a filter or test of that name.
func (s *session) exists(kind, name string) bool {
	s.spoil()
	return s.lib.find(s.Env, kind, name) != nil || s.Env.Foreign != nil && s.Env.Foreign.HasFunction(s.Ctx, kind, name)
}

func hostFunction(kind, name string, f Func) *builtin {
	return &builtin{kind: kind, name: name, ofHost: true, varargs: true, kwargs: true, run: func(c *call) any {
		check(c.AwaitOrder())
		c.noteImpure()
		v, err := f(mapSlice(append([]any{c.self}, c.args...), exportArgument), export(newDict(c.kwargs)).(*value.Dict))
		if err != nil {
			return c.failed(err)
		}
		return c.adopt(v)
	}}
}

// exportArgument is export for a value that cannot be left out, so omit becomes None.
func exportArgument(v any) any { return choose(isOmit(v), nil, export(v)) }
