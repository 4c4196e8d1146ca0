// Command custom-connection runs a play over a transport of its own.
package main

import (
	"context"
	"log"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

func main() {
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "target", Dialer: Dialer{}}}}
	runner := drover.Runner{Callbacks: []result.Handler{&report.Console{Live: true}}}
	play := drover.Play{Hosts: "all", Tasks: []drover.Task{{Action: builtin.Command{Cmd: "uname -a"}}}}
	if _, err := runner.Run(context.Background(), inv, play); err != nil {
		log.Fatal(err)
	}
}
