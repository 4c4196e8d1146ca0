package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// Shell is a task that is named after its command.
func Shell(command string) drover.Task {
	return drover.Task{Name: command, Action: builtin.Shell{Cmd: command}}
}

// Note is a task that does nothing.
func Note(name string) drover.Task { return drover.Task{Name: name, Action: builtin.Debug{Msg: name}} }

// Assert is a task that fails unless expr holds.
func Assert(expr drover.Expr) drover.Task {
	return drover.Task{Name: "check", Action: builtin.Assert{That: expr}}
}

// With returns task after change.
func With(task drover.Task, change func(*drover.Task)) drover.Task {
	change(&task)
	return task
}

// FailOn is a task that fails on the named hosts.
func FailOn(hosts ...string) drover.Task {
	return drover.Task{Name: "risky", Action: Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
		return result.Outcome{Failed: slices.Contains(hosts, req.Host)}, nil
	})}
}

// Do is an action made of a function.
func Do(run func(context.Context, *action.Request) (result.Outcome, error)) action.ActionPlugin {
	return action.Define(action.Info{Name: "custom", Check: true},
		func(ctx context.Context, req *action.Request, _ struct{}) (result.Outcome, error) {
			return run(ctx, req)
		})(struct{}{})
}

// Returning is an action that returns out and err.
func Returning(out result.Outcome, err error) action.ActionPlugin {
	return Do(func(context.Context, *action.Request) (result.Outcome, error) { return out, err })
}

// Detached is a task named "job" that runs a command as an async job, and registers job.
func Detached(command string, limit, poll time.Duration) drover.Task {
	return drover.Task{Name: "job", Action: builtin.Shell{Cmd: command}, Async: &executor.Async{Limit: limit, Poll: poll}, Register: "job"}
}

// Eventually is a task that repeats a command until it succeeds.
func Eventually(command string) drover.Task {
	return With(Shell(command), func(t *drover.Task) { t.Retry = &executor.Retry{Retries: 600, Delay: 50 * time.Millisecond} })
}
