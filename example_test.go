package drover_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func ExampleRunner_Run() {
	inv := inventory.Inventory{Hosts: []inventory.Host{
		{Name: "web1", Dialer: local.Dialer{}, Vars: map[string]any{"env": "prod"}},
	}}
	runner := drover.Runner{Callbacks: []result.Handler{
		result.On(func(_ context.Context, e *result.TaskResult) error {
			fmt.Println(e.Host, e.Task.Name, e.Status)
			return nil
		}),
	}}
	recap, err := runner.Run(context.Background(), inv, drover.Play{
		Hosts: "all",
		Tasks: []drover.Task{
			{Name: "greet", Action: builtin.Command{Argv: []string{"echo", "hello"}}, Register: "said"},
			{Name: "debug", Action: builtin.Debug{Msg: "testing"}, When: drover.Expr("env != 'prod'")},
			{Name: "check", Action: builtin.Assert{That: drover.Expr("said.stdout == 'goodbye'")}},
		},
	})
	fmt.Println(errors.Is(err, drover.ErrFailed), recap.Failed)
	// Output:
	// web1 greet changed
	// web1 debug skipped
	// web1 check failed
	// true [web1]
}
