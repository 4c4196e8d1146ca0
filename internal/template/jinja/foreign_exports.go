package jinja

import (
	"slices"
)

// exports is variables under what a template has set at its top level, as Jinja's context shows them.
type exports struct {
	Vars
	top *frame
}

func (f *frame) withExports(vars Vars) Vars {
	for f.parent != nil {
		f = f.parent
	}
	if len(f.locals) == 0 || vars == nil {
		return vars
	}
	return exports{vars, f}
}

func (e exports) Var(name string) (v any, ok bool) {
	local, ok := e.top.locals.get(name)
	if !ok || is[object](local) {
		return e.Vars.Var(name)
	}
	defer func() {
		if failed, isFailure := recover().(failure); isFailure {
			v = Broken{failed.err}
		}
	}()
	w := foreignWalk()
	return w.export(local), true
}

func (e exports) Names() []string {
	names := slices.Clone(e.Vars.Names())
	for _, local := range e.top.locals {
		if !is[object](local.value) && !slices.Contains(names, local.name) {
			names = append(names, local.name)
		}
	}
	return names
}
