// Command custom-action runs an action of its own, with check mode and a diff,
// in a temporary folder on this machine.
package main

import (
	"context"
	"log"
	"os"

	"github.com/drover/drover"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

func main() {
	dir, err := os.MkdirTemp("", "custom-action-")
	if err != nil {
		log.Fatal(err)
	}
	darkMode := Flag{Dir: dir, Name: "dark-mode", On: true}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{}}}}
	runner := drover.Runner{Diff: true, Callbacks: []result.Handler{&report.Console{}}}
	_, err = runner.Run(context.Background(), inv, drover.Play{Hosts: "all", Tasks: []drover.Task{
		{Name: "Predict", Action: darkMode, Check: executor.On},
		{Name: "Change", Action: darkMode},
		{Name: "Change nothing", Action: darkMode},
	}})
	if os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}
