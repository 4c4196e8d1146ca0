package playbook

import (
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/run/scope"
)

// hasBackEnds reports whether an action leaves its work to another, which it chooses as it runs.
func hasBackEnds(plugin action.ActionPlugin) bool {
	switch plugin.(type) {
	case builtin.Package, builtin.Service:
		return true
	}
	return false
}

// backEnds returns Request.Actions for such an action under module_defaults, which its back end gets too.
func (c *call) backEnds(s *scope.Scope) func(string) (action.ActionPlugin, bool) {
	return func(name string) (action.ActionPlugin, bool) {
		plugin, ok := c.action(name)
		return backEnd{plugin, c, name, s}, ok
	}
}

// backEnd is an action that takes its defaults when it is given its arguments.
type backEnd struct {
	action.ActionPlugin
	call  *call
	name  string
	scope *scope.Scope
}

func (b backEnd) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	defaults, err := b.call.moduleDefaults(b.scope, b.name, b.ActionPlugin)
	if err != nil {
		return nil, err
	}
	addDefaults(b.ActionPlugin, args, defaults)
	return rebind(b.ActionPlugin, action.Vars(b.scope.Handle()), args)
}
