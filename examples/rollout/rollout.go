// Package rollout is orchestration logic whose unit tests run on fake hosts, in fake time. Run them with go test.
package rollout

import (
	"time"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// Play upgrades one host at a time. A host that does not become healthy is
// rolled back, and then no other is started.
func Play(version string) drover.Play {
	restart := []string{"Restart"}
	return drover.Play{
		Hosts:    "all",
		Strategy: strategy.Rolling{Window: 1},
		Tasks: []drover.Task{{Block: &drover.Block{
			Tasks: []drover.Task{
				{Name: "Install", Action: appctl("install", version), Notify: restart},
				{Name: "Record the version", Action: builtin.Copy{Content: version, Dest: "/etc/app/version"}, Notify: restart},
				{Action: builtin.Meta{Do: result.FlushHandlers}},
				{Name: "Wait until healthy", Action: appctl("health"), Retry: &executor.Retry{Retries: 30, Delay: time.Minute}},
			},
			Rescue: []drover.Task{
				{Name: "Roll back", Action: appctl("rollback")},
				{Action: builtin.Fail{Msg: "rolled back"}},
			},
		}}},
		Handlers: []drover.Task{{Name: "Restart", Action: appctl("restart")}},
	}
}

func appctl(args ...string) builtin.Command {
	return builtin.Command{Argv: append([]string{"appctl"}, args...)}
}
