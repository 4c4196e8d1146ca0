// Command canary rolls a change out with a strategy of its own, on three hosts that are all this machine.
package main

import (
	"context"
	"log"
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

var rollout = drover.Play{Hosts: "all", Strategy: Canary{Soak: time.Second}, Tasks: []drover.Task{
	{Name: "Upgrade", Action: builtin.Command{Cmd: "echo upgraded"}},
	{Name: "Check", Action: builtin.Command{Cmd: "echo healthy"}},
}}

func main() {
	var inv inventory.Inventory
	for _, name := range []string{"web1", "web2", "web3"} {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: name, Dialer: local.Dialer{}})
	}
	runner := drover.Runner{Callbacks: []result.Handler{&report.Console{}}}
	if _, err := runner.Run(context.Background(), inv, rollout); err != nil {
		log.Fatal(err)
	}
}
