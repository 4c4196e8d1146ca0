package executor_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover"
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
