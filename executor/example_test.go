package executor_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// An executor that refuses some tasks, and hands the rest to the default one.
func ExampleFunc() {
	gate := executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
		if slices.Contains(job.Task.Tags, "disruptive") {
			return &result.TaskResult{Report: result.Report{Status: result.Failed, Msg: "outside the maintenance window"}}
		}
		return executor.Default{}.Execute(ctx, job)
	})
	runner := drover.Runner{Executor: gate, Callbacks: []result.Handler{
		result.On(func(_ context.Context, e *result.TaskResult) error {
			_, err := fmt.Println(e.Status, e.Msg)
			return err
		}),
	}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "web1", Dialer: local.Dialer{}}}}
	_, err := runner.Run(context.Background(), inv, executor.Play{Hosts: "all", Tasks: []executor.Task{
		{Action: builtin.Debug{Msg: "hello"}},
		{Action: builtin.Command{Cmd: "echo restarting"}, Tags: []string{"disruptive"}},
	}})
	fmt.Println(err)
	// Output:
	// ok hello
	// failed outside the maintenance window
	// hosts failed: web1
}

// An interceptor that keeps commands from running as root, however they came to.
func ExampleInterceptor() {
	noRoot := func(ctx context.Context, c *executor.Call, next executor.Invoker) (result.Outcome, error) {
		command, isCommand := c.Action.(builtin.Command)
		if b := c.Target.Become; isCommand && b != nil && (b.User == "" || b.User == "root") {
			return result.Outcome{}, fmt.Errorf("%q may not run as root on %s", command.Cmd, c.Target.Host)
		}
		return next(ctx, c)
	}
	runner := drover.Runner{Interceptors: []executor.Interceptor{noRoot}, Callbacks: []result.Handler{
		result.On(func(_ context.Context, e *result.TaskResult) error {
			_, err := fmt.Println(e.Status, e.Msg)
			return err
		}),
	}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "web1", Dialer: local.Dialer{}, Vars: map[string]any{"ansible_become": true}}}}
	_, err := runner.Run(context.Background(), inv, executor.Play{Hosts: "all", Tasks: []executor.Task{
		{Action: builtin.Command{}, Args: map[string]any{"cmd": action.Template("touch /{{ inventory_hostname }}")}},
	}})
	fmt.Println(err)
	// Output:
	// failed "touch /web1" may not run as root on web1
	// hosts failed: web1
}
