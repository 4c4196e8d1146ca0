package playbook

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// hasBackEnds reports whether an action leaves its work to another, which it chooses as it runs.
func hasBackEnds(plugin action.ActionPlugin) bool {
	name := plugin.Info().Name
	return name == "package" || name == "service"
}

// frontEnd is such an action under module_defaults, which its back end gets too.
type frontEnd struct {
	action.ActionPlugin
	call *call
}

// HeldArgs implements decode.Holder.
func (f frontEnd) HeldArgs() any { return f.ActionPlugin }

func (f frontEnd) BindArgs(args map[string]any) (_ action.ActionPlugin, err error) {
	f.ActionPlugin, err = rebind(f.ActionPlugin, action.Vars{}, args)
	return f, err
}

func (f frontEnd) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	return f.ActionPlugin.Run(ctx, f.request(req))
}

func (f frontEnd) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	detacher, ok := f.ActionPlugin.(action.Detacher)
	if !ok {
		return nil, noAsync(f)
	}
	return detacher.Detach(ctx, f.request(req))
}

func (f frontEnd) request(req *action.Request) *action.Request {
	own := *req
	own.Actions = func(name string) (action.ActionPlugin, bool) {
		plugin, ok := f.call.action(name)
		return backEnd{plugin, f.call, name, req.Vars}, ok
	}
	return &own
}

// backEnd is an action that takes its defaults when it is given its arguments.
type backEnd struct {
	action.ActionPlugin
	call *call
	name string
	vars action.Vars
}

func (b backEnd) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	defaults, err := b.call.moduleDefaults(scope.Of(b.vars), b.name, b.ActionPlugin)
	if err != nil {
		return nil, err
	}
	addDefaults(b.ActionPlugin, args, defaults)
	return rebind(b.ActionPlugin, b.vars, args)
}
