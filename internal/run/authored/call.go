package authored

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// A Call is a loaded task's action as it was written, for what only a run can tell of it.
type Call interface {
	// Settle returns what a task with these Action and Args fields runs on a host. Its
	// action's name, or the names of its arguments, may be templates. What the program
	// has put in the fields wins.
	Settle(s *scope.Scope, plugin action.ActionPlugin, args map[string]any) (Settled, error)
	// Unsettled returns, as canonical values, what was written of the arguments if the task's Args cannot have it.
	Unsettled() []any
	// Read changes evaluated arguments, and may change the action, to mean what they do to Ansible.
	Read(plugin action.ActionPlugin, args map[string]any, warn func(string)) (action.ActionPlugin, error)
	// Unresolved returns a [MalformedError] if plugin is the module that was written, and nothing has its name.
	Unresolved(s *scope.Scope, plugin action.ActionPlugin) error
}

// Settled is an action and its arguments, which are still to be evaluated.
type Settled struct {
	Action action.ActionPlugin
	Args   map[string]any
	// Actions, if not nil, finds the actions that this one hands its work to.
	Actions func(name string) (action.ActionPlugin, bool)
	// Module, if not nil, can do the work of Action.
	Module Module
}

// A Module is Ansible's module behind a native action. Its methods take evaluated arguments.
type Module interface {
	// Preferred reports whether the module runs although the native action could.
	Preferred(args map[string]any) bool
	// Bound returns the module as an action. refusal, which may be nil, is why the native action will not do.
	Bound(args map[string]any, refusal error) action.ActionPlugin
}

// IsRefusal reports whether a native action has returned err to leave its work to a [Module].
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*action.UnsupportedError](err)
	return ok
}

// NoAsync returns the error for an action that is no action.Detacher, under a task that is async.
func NoAsync(name string) error {
	return fmt.Errorf("This action (%s) does not support async.", name)
}

// A Library runs the modules that the names in a playbook mean. It is behind the Source of a python.Library.
type Library interface {
	Info(name string) action.Info
	Run(ctx context.Context, req *action.Request, name string, args map[string]any) (result.Outcome, error)
	Detach(ctx context.Context, req *action.Request, name string, args map[string]any) (*action.Detached, error)
}

// A Wrapper is an action that the loader has put around another, which does the work unless a module does.
type Wrapper interface {
	Inner(Seal) action.ActionPlugin
}

// Seal keeps a program's action from being taken for a [Wrapper].
type Seal struct{}

// KindOf returns how events describe an action.
func KindOf(info action.Info) result.Kind {
	switch {
	case info.Steers != "":
		return result.ControlTask
	case info.Prints:
		return result.MessageTask
	}
	return ""
}
