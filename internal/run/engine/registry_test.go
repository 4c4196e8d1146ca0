package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/internal/dev/fleet"
)

func TestASlowHostKeepsItsPlaceInAGroup(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		slowOnH1 := action.If(func(v action.Vars) (bool, error) {
			name, err := action.Get[string](v, "inventory_hostname")
			if name == "h1" {
				time.Sleep(time.Minute)
			}
			return true, err
		})
		f.Must(drover.Task{Action: builtin.GroupBy{Key: "new"}, When: slowOnH1}, fleet.Assert("groups.new == ['h1', 'h2', 'h3']"))
	})
}

func TestResultsGrowTheInventory(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		fresh := drovertest.NewHost(t, "fresh", rule{Command: "true"})
		f.MustPlay(
			drover.Play{Tasks: tasks{
				{Action: builtin.AddHost{Name: "fresh", Groups: []string{"new"}, Dialer: fresh, Vars: vars{"by": drover.Expr("inventory_hostname")}}},
				{Action: builtin.GroupBy{Key: "new"}, When: drover.Expr("inventory_hostname == 'h2'")},
			}},
			drover.Play{Hosts: "new", Tasks: tasks{fleet.Shell("true"), fleet.Assert("hostvars.fresh.by == 'h1' and ansible_play_hosts == ['fresh', 'h2']")}},
		)
		assert.Equal(t, []string{"true"}, fresh.Commands())
	})
}

func TestGroupByKeepsTheControllerOutOfAll(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		plays := []drover.Play{{Hosts: "localhost", Tasks: tasks{
			{Action: builtin.GroupBy{Key: "tools", Parents: []string{"up"}}},
			fleet.Assert("group_names == ['tools', 'up'] and groups.all == ['h1'] and hostvars | list == ['h1']"),
		}}}
		// As ansible-core 2.20.3 matches them.
		want := map[string]bool{"all": false, "!h1": false, "ungrouped": false, "local*": false, "all:&tools": false, "tools": true, "up": true}
		for pattern := range want {
			plays = append(plays, drover.Play{Hosts: pattern, Tasks: tasks{fleet.Note(pattern)}})
		}
		f.MustPlay(plays...)
		for pattern, runs := range want {
			assert.Equal(t, runs, f.Result("localhost", pattern) != nil, pattern)
		}
	})
}
