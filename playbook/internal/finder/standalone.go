package finder

import (
	"context"
	"errors"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/result"
)

// standalone is a native action that turns to its module by itself. The executor
// does that for a task's own action, but does not see one that another action runs.
type standalone struct {
	native action.ActionPlugin
	// module has a refusal if native did not take the arguments.
	module Module
	args   map[string]any
}

func (s standalone) Info() action.Info { return s.native.Info() }

// Inner implements authored.Wrapper.
func (s standalone) Inner(authored.Seal) action.ActionPlugin { return s.native }

// HeldArgs implements decode.Holder.
func (s standalone) HeldArgs() any { return s.native }

func (s standalone) BindArgs(args map[string]any) (action.ActionPlugin, error) {
	if s.module.Preferred(args) {
		return s.module.Bound(args, nil), nil
	}
	s.args = args
	bound, err := rebind(s.native, action.Vars{}, args)
	switch {
	case authored.IsRefusal(err):
		s.module.refusal = err
	case err != nil:
		return nil, err
	default:
		s.native = bound
	}
	return s, nil
}

func (s standalone) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	if s.module.refusal == nil {
		// Some refusals depend on the host, and so come only now.
		out, err := s.native.Run(ctx, req)
		if !authored.IsRefusal(err) {
			return out, err
		}
		s.module.refusal = err
	}
	return s.module.Run(ctx, req, s.module.name, s.args)
}

func (s standalone) Detach(ctx context.Context, req *action.Request) (*action.Detached, error) {
	if s.module.refusal == nil {
		detacher, ok := s.native.(action.Detacher)
		if !ok {
			s.module.refusal = authored.NoAsync(s.Info().Name)
			return s.module.Detach(ctx, req, s.module.name, s.args)
		}
		work, err := detacher.Detach(ctx, req)
		if !authored.IsRefusal(err) {
			return work, err
		}
		s.module.refusal = err
	}
	return s.module.Detach(ctx, req, s.module.name, s.args)
}

// rebind is action.Bind for a BindArgs method, whose caller wraps the error itself.
func rebind(plugin action.ActionPlugin, v action.Vars, args map[string]any) (action.ActionPlugin, error) {
	bound, err := action.Bind(plugin, v, args)
	if misfit, ok := errors.AsType[*action.ArgumentError](err); ok {
		err = misfit.Err
	}
	return bound, err
}
