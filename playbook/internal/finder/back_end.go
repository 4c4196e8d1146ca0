package finder

import (
	"maps"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
)

// HasBackEnds reports whether an action leaves its work to another, which it chooses as it runs.
func HasBackEnds(plugin action.ActionPlugin) bool {
	switch plugin.(type) {
	case builtin.Package, builtin.Service:
		return true
	}
	return false
}

// Defaults adds to args the module_defaults of the action that name means.
type Defaults func(name string, found Action, args map[string]any) error

// BackEnds returns Request.Actions for such an action under module_defaults, since
// Ansible gives a back end its own defaults too. They are evaluated in s.
func (p Place) BackEnds(s *scope.Scope, defaults Defaults) func(string) (action.ActionPlugin, bool) {
	return func(name string) (action.ActionPlugin, bool) {
		found, ok := p.Action(name)
		complete := func(args map[string]any) error { return defaults(name, found, args) }
		return backEnd{ActionPlugin: found.Standalone(), complete: complete, scope: s}, ok
	}
}

// backEnd is an action that takes its defaults when it is given its arguments.
type backEnd struct {
	action.ActionPlugin
	complete func(args map[string]any) error
	scope    *scope.Scope
}

// Inner implements authored.Wrapper.
func (b backEnd) Inner(authored.Seal) action.ActionPlugin { return b.ActionPlugin }

func (b backEnd) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	if err := b.complete(args); err != nil {
		return nil, err
	}
	return rebind(b.ActionPlugin, action.Vars(b.scope.Handle()), args)
}

// backEndDefaults gives a back end the same defaults when a module does the work, as under async.
func backEndDefaults(req *action.Request) func(name string, args map[string]any) error {
	if req.Actions == nil {
		return nil
	}
	return func(name string, args map[string]any) error {
		found, _ := req.Actions(name)
		b, hasDefaults := found.(backEnd)
		if !hasDefaults {
			return nil
		}
		if err := b.complete(args); err != nil {
			return err
		}
		values, err := authored.EvalArgs(b.scope, args)
		if err != nil {
			return err
		}
		clear(args)
		maps.Copy(args, values)
		return nil
	}
}
