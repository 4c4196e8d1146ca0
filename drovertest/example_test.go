package drovertest_test

import (
	"context"
	"fmt"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

// Tests on fake hosts need a *testing.T: see the folder examples/rollout.
func ExampleStubs() {
	install, restart := &drovertest.Stub{Outcome: result.Outcome{Changed: true}}, &drovertest.Stub{}
	var rec drovertest.Recorder
	runner := drover.Runner{
		Executor:  drovertest.Stubs{Actions: map[string]*drovertest.Stub{"package": install, "service": restart}},
		Callbacks: []result.Handler{&rec},
	}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "web1", Dialer: local.Dialer{}}}}
	_, err := runner.Run(context.Background(), inv, drover.Play{
		Hosts:    "all",
		Tasks:    []drover.Task{{Name: "Install", Action: builtin.Package{Name: []string{"drover-example"}}, Notify: []string{"Restart"}}},
		Handlers: []drover.Task{{Name: "Restart", Action: builtin.Service{Name: "drover-example", State: builtin.Restarted}}},
	})
	fmt.Println(rec.Trace("web1"), err)
	fmt.Println(restart.Calls()[0].Args)
	// Output:
	// [changed: Install ok: Restart] <nil>
	// map[name:drover-example state:restarted]
}
