package finder

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/python"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// Module is the Ansible module that a name means at a place. It is looked for only when it is needed.
//
// It implements authored.Module for the executor, and authored.Library for the python.Module that it hands out.
type Module struct {
	place Place
	name  string
	// native is the action that the module stands behind, or nil.
	native action.ActionPlugin
	// refusal, if not nil, is why native will not do, so that the module takes over.
	refusal error
	// plugin, if not nil, is the action plugin that takes the place of a native action of that name.
	plugin *catalog.Module
}

func (m Module) String() string { return "the modules of " + m.place.Dir }

// Preferred implements authored.Module.
func (m Module) Preferred(args map[string]any) bool {
	return m.place.Project.settings.Policy == PreferModule && invoke.Obstacle(m.native.Info().Name, args) == nil
}

// Bound implements authored.Module.
func (m Module) Bound(args map[string]any, refusal error) action.ActionPlugin {
	m.refusal = refusal
	return python.Module{Name: m.name, Args: args, Library: &python.Library{Source: m}}
}

// named returns the module of a name at the same place. An interceptor may have renamed a python.Module.
func (m Module) named(name string) Module {
	if name == m.name {
		return m
	}
	return Module{place: m.place, name: name}
}

// Info implements authored.Library.
func (m Module) Info(name string) action.Info {
	if m.named(name).refusal != nil {
		return m.native.Info() // The task stays what it was, whoever does the work.
	}
	info := invoke.Info(plugins.Short(name))
	if plugin := m.named(name).actionPlugin(); plugin != nil {
		info.Once = m.place.Project.sourceMatches(plugin.Path, bypassing)
		info.Sets = action.SetsVars
	}
	return info
}

// Run implements authored.Library.
func (m Module) Run(ctx context.Context, req *action.Request, name string, args map[string]any) (result.Outcome, error) {
	m = m.named(name)
	if plugin := m.actionPlugin(); plugin != nil {
		out, _, err := m.runPlugin(ctx, req, plugin, args, false)
		return out, err
	}
	if m.refusal != nil {
		if split, ok := m.staged(args); ok {
			// No file is sent to a target that runs no modules.
			if err := m.call(req, args).Admit(ctx, req); err != nil {
				return result.Outcome{}, err
			}
			out, err := split.run(ctx, req)
			return out, m.explain(err)
		}
	}
	out, err := m.run(ctx, req, args)
	return out, m.explain(err)
}

func (m Module) run(ctx context.Context, req *action.Request, args map[string]any) (result.Outcome, error) {
	if err := m.forbidden(); err != nil {
		return result.Outcome{}, err
	}
	return m.call(req, args).Run(ctx, req)
}

// Detach implements authored.Library.
func (m Module) Detach(ctx context.Context, req *action.Request, name string, args map[string]any) (*action.Detached, error) {
	m = m.named(name)
	if plugin := m.actionPlugin(); plugin != nil {
		return m.detachPlugin(ctx, req, plugin, args)
	}
	if err := m.forbidden(); err != nil {
		return nil, err
	}
	work, err := m.call(req, args).Detach(ctx, req)
	return work, m.explain(err)
}

// Foresee returns the module or the action plugin that would run with args, or why none could. It contacts no host.
func (m Module) Foresee(ctx context.Context, args map[string]any) (*catalog.Module, error) {
	if found := m.actionPlugin(); found != nil {
		plugin, err := m.runnable(ctx, found)
		if err == nil {
			err = plugin.Load(ctx)
		}
		return found, err
	}
	found, err := m.find(m.place.Project.installed)
	if err == nil && found.Builtin {
		err = invoke.Obstacle(found.Name, args)
	}
	return found, err
}

// ForeseeTakeover is Foresee for a task that the native action refuses.
func (m Module) ForeseeTakeover(ctx context.Context, args map[string]any, async bool) (*catalog.Module, error) {
	// Detach sends no file first.
	if split, ok := m.staged(args); ok && !async {
		return split.module.Foresee(ctx, split.args)
	}
	return m.Foresee(ctx, args)
}

func (m Module) forbidden() error {
	if m.place.Project.settings.Policy == NativeOnly {
		return fmt.Errorf("drover has no native action for the module '%s', and the module policy allows only native ones", m.name)
	}
	return nil
}

func (m Module) find(library *catalog.Library) (*catalog.Module, error) {
	if err := m.forbidden(); err != nil {
		return nil, err
	}
	return library.Find(m.name, m.place.search())
}

func (m Module) call(req *action.Request, args map[string]any) invoke.Call {
	library := m.place.Project.library(scope.Of(req.Vars))
	return invoke.Call{Library: library, Search: m.place.search(), Name: m.name, Args: args, BackEndDefaults: backEndDefaults(req), Reason: m.refusal}
}

// explain puts the native action's refusal, if any, before the reason that the module could not take over.
func (m Module) explain(err error) error {
	if _, notRun := errors.AsType[*invoke.NotRunError](err); notRun && m.refusal != nil {
		return fmt.Errorf("%w\nAnsible's module cannot take over: %w", m.refusal, err)
	}
	return err
}
