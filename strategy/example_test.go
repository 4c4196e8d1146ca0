package strategy_test

import (
	"context"
	"fmt"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/strategy"
)

func ExampleRolling() {
	var inv inventory.Inventory
	for _, name := range []string{"web1", "web2", "web3", "web4"} {
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: name, Dialer: local.Dialer{}})
	}
	recap, _ := new(drover.Runner).Run(context.Background(), inv, drover.Play{
		Hosts:    "all",
		Strategy: strategy.Rolling{Window: 1, MaxFailures: 0},
		Tasks:    []drover.Task{{Action: builtin.Fail{}, When: drover.Expr("inventory_hostname == 'web2'")}},
	})
	fmt.Println("failed:", recap.Failed, "never started:", recap.Unfinished)
	// Output: failed: [web2] never started: [web3 web4]
}
