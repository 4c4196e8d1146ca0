// Package executor defines tasks and plays, and runs one task on one host.
//
// [Default] evaluates a task's condition, loop, retries and verdicts around its
// action. There are two places to put code of your own:
//
//   - An [Interceptor] surrounds each call of an action, and sees it as it will run:
//     with its arguments evaluated, and the host and user that it will run on and as.
//     Use one for a policy, an audit trail or a stand-in.
//   - A [TaskExecutor] surrounds a whole task, before its condition, loop and templates
//     are evaluated. Use one to trace tasks, to change their keywords or to overrule their results.
package executor

import (
	"context"
	"errors"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// A TaskExecutor runs one task on one host. It changes no run state: the engine
// applies the result. It is called concurrently for different hosts.
type TaskExecutor interface {
	// Execute returns when the task is over or ctx ends. The result needs only a
	// Status; the engine owns it afterwards. It fills in an empty Origin and the
	// changed, failed and msg members of the data, and applies the task's Register,
	// Notify, IgnoreErrors and IgnoreUnreachable. So a wrapper overrules a result by
	// setting its Status and Msg. A nil result or a panic fails the task.
	Execute(ctx context.Context, job *Job) *result.TaskResult
}

// Func is a function that is a [TaskExecutor].
type Func func(ctx context.Context, job *Job) *result.TaskResult

// Execute implements [TaskExecutor].
func (f Func) Execute(ctx context.Context, job *Job) *result.TaskResult { return f(ctx, job) }

// Job is one task for one host. It is valid until Execute returns. A wrapper may
// assign to its fields, and to Task's, but not change what they point to.
type Job struct {
	// Host is the inventory host.
	Host string
	// Task has an Action, and everything that it inherits from its blocks, its play and
	// the Runner. Become is nil if it runs as the login; AsLogin is then not set.
	//
	// What a wrapper assigns to a field holds, whether the task came from Go or from a
	// playbook. NoLog can only be turned on. Tags, RunOnce, Throttle and Vars have had
	// their effect already, and [Default] fails a task that asks for more of the last
	// three. To add a variable, assign to the Job's Vars.
	//
	// A playbook's keyword that is a template may not be evaluated yet. Its field is then
	// zero, except that Become is not nil if the task may become. The host's variables,
	// such as ansible_become, are applied later too. To judge what will run, use an [Interceptor].
	Task Task
	// Info is the task as events describe it.
	Info result.TaskInfo
	// Vars are the host's variables.
	Vars action.Vars
	// Bind leases a connection to host, which is Host or a delegate. v is Vars
	// with any loop item added, and become has no templates pending.
	Bind func(host string, v action.Vars, become *connection.Become) (connection.Binding, error)
	// Publish queues an event, after applying NoLog. It waits for room and reports
	// true, except that it drops an Output event with data that finds none.
	Publish func(result.Event) bool
	// Interceptors are the Runner's. [Default] calls the action through them, so an
	// executor that runs actions in another way passes them by.
	Interceptors []Interceptor

	// These are passed on to the action: see [action.Request].
	Verbosity int
	MaxOutput int
	Prompt    action.Prompter
	Actions   func(name string) (action.ActionPlugin, bool)
}

// Default is the [TaskExecutor] that follows Ansible.
//
// It also takes a Job that a program has made, of which only Task.Action must be set.
// With no Publish its events are dropped, and with no Bind an action that needs a connection fails.
type Default struct{}

// Execute implements [TaskExecutor].
func (Default) Execute(ctx context.Context, job *Job) *result.TaskResult {
	job = withDefaults(job)
	r := newItem(job, scope.Of(job.Vars))
	r.journal = replay.Of(r.scope.Task().Journal)
	if r.isReplayed() { // The engine has its result.
		r.learnAgain()
		return nil
	}
	var (
		res   *result.TaskResult
		stamp verdict.Stamp
	)
	switch err := r.checkSettled(); {
	case err != nil:
		res = r.finish(ctx, verdict.Failure(err))
		stamp = r.stamp()
	case job.Task.Loop != nil:
		res, stamp = r.loop(ctx)
	default:
		res = r.run(ctx)
		r.publishDiffs()
		stamp = r.stamp()
	}
	if around := r.scope.Task(); around.Wrapped {
		stamp.Register = job.Task.Register
		stamp.AnyErrorsFatal = job.Task.AnyErrorsFatal
		stamp.Put(res)
		if res.Task.NoLog {
			around.Hid.Store(true)
		}
	}
	return res
}

// withDefaults returns job, or a copy of it that has what the engine would have given it.
func withDefaults(job *Job) *Job {
	if job.Publish != nil && job.Bind != nil {
		return job
	}
	own := *job
	if own.Publish == nil {
		own.Publish = func(result.Event) bool { return true }
	}
	if own.Bind == nil {
		own.Bind = func(string, action.Vars, *connection.Become) (connection.Binding, error) {
			return nil, errors.New("the action needs a connection, but the Job has no Bind")
		}
	}
	return &own
}

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
