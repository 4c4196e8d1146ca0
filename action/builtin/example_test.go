package builtin_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	conf := dir + "/app.conf"

	show := result.On(func(_ context.Context, e *result.TaskResult) error {
		fmt.Println(e.Task.Action, e.Status)
		if e.Task.Action != "command" {
			return nil
		}
		ran, err := result.Decode[builtin.CommandResult](e.Report)
		fmt.Println(ran.StdoutLines)
		return err
	})
	runner := drover.Runner{Callbacks: []result.Handler{show}}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{}}}}
	_, err := runner.Run(context.Background(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{
		{Action: builtin.Copy{Content: drover.Template("host={{ inventory_hostname }}\nport=80\n"), Dest: conf, Mode: "0600"}},
		{Action: builtin.LineInFile{Path: conf, Regexp: "^port=", Line: "port=443"}},
		{Action: builtin.File{Path: conf, Mode: "u=rw"}},
		{Action: builtin.Command{Argv: []string{"cat", conf}}},
	}})
	if err != nil {
		log.Print(err)
	}
	// Output:
	// copy changed
	// lineinfile changed
	// file ok
	// command changed
	// [host=here port=443]
}
