// Command policy-gate runs a playbook under a policy and an audit log, both of which
// are interceptors. Its two hosts are this machine, and its last task is denied.
package main

import (
	"context"
	"embed"
	"errors"
	"log"
	"log/slog"

	"github.com/drover/drover"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

//go:embed site.yml
var files embed.FS

var policy = Gate{Services: []string{"nginx"}, Frozen: "db*"}

func main() {
	ctx := context.Background()
	plays, err := (&playbook.Loader{FS: files}).Load(ctx, "site.yml")
	if err != nil {
		log.Fatal(err)
	}
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "web1", Dialer: local.Dialer{}}, {Name: "db1", Dialer: local.Dialer{}}}}
	runner := drover.Runner{
		// The first is outermost, so the log has what the gate denies too.
		Interceptors: []executor.Interceptor{Audit(slog.Default()), policy.Intercept},
		Callbacks:    []result.Handler{&report.Console{}},
	}
	_, err = runner.Run(ctx, inv, plays...)
	if errors.Is(err, ErrDenied) {
		log.Print("the policy stopped the run")
	} else if err != nil {
		log.Fatal(err)
	}
}
