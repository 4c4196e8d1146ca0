package playbook

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// moduleAction runs the Ansible module that a name means at a place.
type moduleAction struct {
	place *place
	name  string
	args  map[string]any
}

func (m moduleAction) Info() action.Info { return action.Info{Name: short(m.name), Check: true} }

func (m moduleAction) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	m.args = args
	return m, nil
}

func (m moduleAction) forbidden() error {
	if m.place.Config.Modules == NativeOnly {
		return fmt.Errorf("drover has no native action for the module '%s', and the module policy allows only native ones", m.name)
	}
	return nil
}

func (m moduleAction) find(library *catalog.Library) (*catalog.Module, error) {
	if err := m.forbidden(); err != nil {
		return nil, err
	}
	return library.Find(m.name, m.place.moduleSearch())
}

func (m moduleAction) call(req *action.Request) invoke.Call {
	return invoke.Call{Library: m.place.library(scope.Of(req.Vars)), Search: m.place.moduleSearch(), Name: m.name, Args: m.args}
}

func (m moduleAction) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if err := m.forbidden(); err != nil {
		return result.Outcome{}, err
	}
	return m.call(req).Run(ctx, req)
}

func (m moduleAction) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	if err := m.forbidden(); err != nil {
		return nil, err
	}
	return m.call(req).Detach(ctx, req)
}

// eitherAction is a native action with the module of the same name behind it.
type eitherAction struct {
	native action.ActionPlugin
	module moduleAction
	// refusal is why native did not take the arguments.
	refusal error
}

func (e eitherAction) Info() action.Info { return e.native.Info() }

// HeldArgs implements decode.Holder.
func (e eitherAction) HeldArgs() any { return e.native }

func (e eitherAction) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	e.module.args = args
	if e.module.place.Config.Modules == PreferPython && invoke.Obstacle(e.Info().Name, args) == nil {
		return e.module, nil
	}
	bound, err := rebind(e.native, action.Vars{}, args)
	switch {
	case refused(err):
		e.refusal = err
	case err != nil:
		return nil, err
	default:
		e.native = bound
	}
	return e, nil
}

// rebind is action.Bind for a BindArgs method, whose caller wraps the error itself.
func rebind(plugin action.ActionPlugin, v action.Vars, args map[string]any) (action.ActionPlugin, error) {
	bound, err := action.Bind(plugin, v, args)
	if misfit, ok := errors.AsType[*action.ArgumentError](err); ok {
		err = misfit.Err
	}
	return bound, err
}

func refused(err error) bool {
	_, ok := errors.AsType[*action.UnsupportedError](err)
	return ok
}

func (e eitherAction) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if e.refusal == nil {
		out, err := e.native.Run(ctx, req)
		if !refused(err) {
			return out, err
		}
		e.refusal = err
	}
	run := e.module.Run
	if split, ok := e.module.staged(e.Info().Name); ok {
		run = split.run
	}
	out, err := run(ctx, req)
	return out, e.explain(err)
}

func (e eitherAction) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	if detacher, ok := e.native.(action.Detacher); !ok && e.refusal == nil {
		e.refusal = noAsync(e)
	} else if e.refusal == nil {
		work, err := detacher.Detach(ctx, req)
		if !refused(err) {
			return work, err
		}
		e.refusal = err
	}
	work, err := e.module.Detach(ctx, req)
	return work, e.explain(err)
}

func noAsync(plugin action.ActionPlugin) error {
	return fmt.Errorf("This action (%s) does not support async.", plugin.Info().Name)
}

// explain puts the native action's refusal before the reason that the module could not take over.
func (e eitherAction) explain(err error) error {
	if _, notRun := errors.AsType[*invoke.NotRunError](err); notRun {
		return fmt.Errorf("%w\nAnsible's module cannot take over: %w", e.refusal, err)
	}
	return err
}
