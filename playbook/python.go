package playbook

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
)

// ownType returns what a task's Action field gets for an action that a name means:
// the value that a Go program would write. It also returns the module behind that, or nil.
func ownType(plugin action.ActionPlugin) (action.ActionPlugin, authored.Module) {
	switch plugin := plugin.(type) {
	case moduleAction:
		return library{module: plugin}.Bound(nil, nil), nil
	case eitherAction:
		return plugin.native, library{module: plugin.module, native: plugin.native}
	}
	return plugin, nil
}

// library runs a python.Module as the playbook that names it would.
type library struct {
	module moduleAction
	// native is the action that the module stands behind, or nil. refusal is why that will not do.
	native  action.ActionPlugin
	refusal error
}

func (l library) String() string { return "the modules of " + l.module.place.dir }

// Preferred implements authored.Module.
func (l library) Preferred(args map[string]any) bool {
	return l.module.place.Config.Modules == PreferPython && invoke.Obstacle(l.native.Info().Name, args) == nil
}

// Bound implements authored.Module.
func (l library) Bound(args map[string]any, refusal error) action.ActionPlugin {
	l.refusal = refusal
	return python.Module{Name: l.module.name, Args: args, Library: &python.Library{Source: l}}
}

// action returns what runs a python.Module. An interceptor may have given it another name.
func (l library) action(name string, args map[string]any) detachable {
	module := moduleAction{place: l.module.place, name: name, args: args}
	if l.refusal == nil || name != l.module.name {
		return module
	}
	return eitherAction{native: l.native, module: module, refusal: l.refusal}
}

type detachable interface {
	action.ActionPlugin
	action.Detacher
}

// Info implements authored.Library.
func (l library) Info(name string) action.Info { return l.action(name, nil).Info() }

// Run implements authored.Library.
func (l library) Run(ctx context.Context, req *action.Request, name string, args map[string]any) (result.Outcome, error) {
	return l.action(name, args).Run(ctx, req)
}

// Detach implements authored.Library.
func (l library) Detach(ctx context.Context, req *action.Request, name string, args map[string]any) (*action.Detached, error) {
	return l.action(name, args).Detach(ctx, req)
}
