package connection_test

import (
	"context"
	"fmt"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func ExampleNewSecret() {
	token := connection.NewSecret("API token", func(context.Context) (string, error) {
		return "s3cr3t-from-a-manager", nil
	})
	show := result.On(func(_ context.Context, res *result.TaskResult) error {
		fmt.Println(res.Data["stdout"])
		return nil
	})
	runner := drover.Runner{Callbacks: []result.Handler{show}}
	hosts := inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{}}}}
	task := drover.Task{Action: builtin.Shell{Cmd: "echo $TOKEN has ${#TOKEN} letters"}, Env: map[string]any{"TOKEN": token}}
	if _, err := runner.Run(context.Background(), hosts, drover.Play{Hosts: "all", Tasks: []drover.Task{task}}); err != nil {
		fmt.Println(err)
	}
	// Output: ******** has 21 letters
}
