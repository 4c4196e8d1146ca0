package executor

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/result"
)

// An Interceptor surrounds each call of an action: after the task's condition, for each
// loop item and attempt, whether the task came from Go or from a playbook. That includes
// gathering facts, handlers, includes, meta tasks, and an async job from its launch to
// its result. It is called concurrently, and a panic in it fails the task.
//
// It goes on by calling next, with c as it is or changed. It may do so more than once,
// but not concurrently or after it has returned. What it returns stands for what the
// action did, and is judged, retried, registered and notified as that would be.
//
// An error that it returns without having called next is a refusal: the task fails,
// whatever its FailedWhen and Retry say. To stand in for an action that ran and failed,
// return an Outcome with Failed set.
//
// An action that another one calls, as package calls apt, is part of that one's call. But each
// module, command and transfer of an action plugin in Python is a call within that plugin's. A
// native action that finds it cannot do its work returns an [action.UnsupportedError],
// and the module that takes over from it is then a call of its own.
type Interceptor func(ctx context.Context, c *Call, next Invoker) (result.Outcome, error)

// An Invoker runs a call through the remaining interceptors, and then its action under
// the task's Timeout. In check mode it skips an action that does not support that.
type Invoker func(ctx context.Context, c *Call) (result.Outcome, error)

// Call is one call of an action, as it will run. It is valid until the interceptor returns.
//
// An interceptor may change Action, Request, Target's Dialer and Become, and Task's
// Timeout and Async. All else only describes the call, and next refuses a change to
// it, which could not take effect. Request.NoLog can only be turned on.
//
// Nothing in a Call is masked or hidden. Look at Request.NoLog before you log arguments.
type Call struct {
	// Host is the inventory host.
	Host string
	// Info is the task as events describe it.
	Info result.TaskInfo
	// Task has what it inherits, with its keywords evaluated. DelegateTo is nil or a string,
	// and the members of Env are strings. Args has the evaluated arguments by the names
	// that were written, as maps, slices and scalars, apart from those that the action
	// evaluates itself. When, Vars and Loop are nil: the item is in Request.Vars.
	Task Task
	// Action has its arguments, and is of its own type, such as builtin.Apt, or
	// python.Module for an Ansible module.
	Action action.ActionPlugin
	// Target is where the action runs and as whom: the delegate, if there is one, and the
	// Become that the host's variables leave. If these settings cannot be evaluated, it
	// has only a Host, and the action fails when it needs a connection.
	Target connection.Target
	// Request is what the action gets. Its Conn follows Target and Env while next runs.
	Request *action.Request
}
