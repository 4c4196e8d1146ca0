package drover

import (
	"cmp"
	"errors"
	"maps"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/engine"
)

// Host is where and how [Do] runs a step. The function of [Steps] gets one for its
// host. The methods that return a Host give another view and change nothing, so they chain:
//
//	drover.Do(ctx, h.On("lb").As("haproxy").Named("Drain"), drain)
//
// A Host is safe for concurrent use, and valid until that function returns.
type Host struct {
	steps   *engine.Steps
	name    string
	check   bool
	step    engine.Step // all but the action
	mistake error       // in how the view was made; it fails the steps that use it
}

// Name returns the host's name in the inventory.
func (h *Host) Name() string { return h.name }

// Check reports whether the task runs in check mode, where steps only predict their changes.
func (h *Host) Check() bool { return h.check }

// Vars returns the host's variables, to read with [action.Get]. They include what earlier steps have set.
func (h *Host) Vars() action.Vars { return h.steps.Vars(h.name) }

// Notify marks handlers, by name or topic, to run on the task's own host at its next flush.
// It does so whether or not anything has changed. A name that no handler answers fails the task.
func (h *Host) Notify(handlers ...string) { h.steps.Notify(handlers) }

// Named returns a view whose steps have this name in events, after the name of their task.
// Without one, a step is named after its action.
func (h *Host) Named(name string) *Host {
	view := *h
	view.step.Task.Name = name
	return &view
}

// As returns a view whose steps become user, with the method and the password that the task
// would use. As for any task, the host's variable ansible_become_user and its kin beat it.
func (h *Host) As(user string) *Host {
	view := *h
	view.step.User = user
	view.step.Task.AsLogin = false
	if user == "" {
		view.mistake = errors.New("As needs the name of a user")
	}
	return &view
}

// On returns a view of another host, on which its steps run as a delegated task does. They
// still count as the steps of the task's own host, and templates in them see that host's
// variables. The view's Name, Vars and Facts are the other host's, and so are the facts that its steps set.
func (h *Host) On(host string) *Host {
	view := *h
	view.name = host
	view.step.Task.DelegateTo = host
	view.step.Task.DelegateFacts = true
	if host == "" {
		view.mistake = errors.New("On needs the name of a host")
	}
	return &view
}

// Observing returns a view for steps that only look, such as a command that prints a version.
// They never count as a change, and they run for real in check mode too.
func (h *Host) Observing() *Host {
	view := *h
	view.step.Task.Check = executor.Off
	view.step.Task.ChangedWhen = action.Bool(false)
	return &view
}

// Cleanup returns a view for steps that must run whatever has happened, usually under defer:
//
//	defer drover.Do(ctx, h.On("lb").Cleanup(), undrain)
//
// The end of their context neither stops them nor keeps them from starting. After the run
// is cancelled or the task times out, they have the Runner's CleanupTimeout. If one fails,
// so does the task, although the function has dropped the error.
func (h *Host) Cleanup() *Host {
	view := *h
	view.step.Cleanup = true
	return &view
}

// StepOptions are those fields of a [Task] that a step can have too. They mean the same.
type StepOptions struct {
	Args, Env               map[string]any
	Register                string
	Timeout                 time.Duration
	Retry                   *executor.Retry
	Async                   *executor.Async
	ChangedWhen, FailedWhen action.Condition
	AsLogin, NoLog          bool
}

// With returns a view whose steps have the options that are not zero. Args and Env add to those that h has.
func (h *Host) With(o StepOptions) *Host {
	view := *h
	task := &view.step.Task
	task.Args = overlaid(task.Args, o.Args)
	task.Env = overlaid(task.Env, o.Env)
	task.Register = cmp.Or(o.Register, task.Register)
	task.Timeout = cmp.Or(o.Timeout, task.Timeout)
	task.Retry = cmp.Or(o.Retry, task.Retry)
	task.Async = cmp.Or(o.Async, task.Async)
	task.NoLog = task.NoLog || o.NoLog
	if o.ChangedWhen != nil {
		task.ChangedWhen = o.ChangedWhen
	}
	if o.FailedWhen != nil {
		task.FailedWhen = o.FailedWhen
	}
	if o.AsLogin {
		task.AsLogin = true
		view.step.User = ""
	}
	return &view
}

func overlaid(under, over map[string]any) map[string]any {
	if len(over) == 0 {
		return under
	}
	all := make(map[string]any, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}
