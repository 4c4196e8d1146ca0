// Package executor defines tasks and plays, and runs one task on one host.
//
// [Default] evaluates a task's condition, loop, retries and verdicts around its
// action. Wrap it in a [TaskExecutor] of your own to trace, gate or stub tasks.
package executor

import (
	"context"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/result"
)

// A TaskExecutor runs one task on one host. It changes no run state: the engine
// applies the result. It is called concurrently for different hosts.
type TaskExecutor interface {
	// Execute returns when the task is over or ctx ends. The result needs only a
	// Status; the engine owns it afterwards, and fills in an empty Origin and the
	// changed, failed and msg members of its data. So a wrapper overrules a result by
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
	// Task has an Action, and everything that it inherits from its blocks, its
	// play and the Runner.
	Task Task
	// Info is the task as events describe it.
	Info result.TaskInfo
	// Vars are the host's variables.
	Vars action.Vars
	// Bind leases a connection to host, which is Host or a delegate. v is Vars
	// with any loop item added.
	Bind func(host string, v action.Vars, become *connection.Become) (connection.Binding, error)
	// Publish queues an event, after applying NoLog. It waits for room and reports
	// true, except that it drops an Output event with data that finds none.
	Publish func(result.Event) bool

	// These are passed on to the action: see [action.Request].
	Verbosity int
	MaxOutput int
	Prompt    action.Prompter
	Actions   func(name string) (action.ActionPlugin, bool)
}

// Default is the [TaskExecutor] that follows Ansible.
type Default struct{}

// Execute implements [TaskExecutor].
func (Default) Execute(ctx context.Context, job *Job) *result.TaskResult {
	r := newItem(job, scope.Of(job.Vars))
	if job.Task.Loop != nil {
		return r.loop(ctx)
	}
	res := r.run(ctx)
	r.publishDiffs()
	return res
}

// resolve evaluates a loaded task's keywords of one stage.
func (r *item) resolve(stage authored.Stage) error {
	if source, ok := r.task.Source.(*authored.Task[Task]); ok && source.Resolve != nil {
		return source.Resolve(&r.task, r.scope, stage)
	}
	return nil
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
