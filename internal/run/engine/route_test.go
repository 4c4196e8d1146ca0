package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
)

func TestDelegation(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(drover.Play{Hosts: "h1", Tasks: tasks{
			fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.DelegateTo = drover.Template("h{{ 1 + 1 }}") }),
			{Action: builtin.SetFact{Vars: vars{"mine": 1}}, DelegateTo: "h2"},
			{Action: builtin.SetFact{Vars: vars{"theirs": 2}}, DelegateTo: "h2", DelegateFacts: true},
			fleet.Assert("mine == 1 and theirs is undefined and hostvars.h2.theirs == 2"),
		}})
		assert.Equal(t, "h2", f.Result("h1", "true").Delegate)
		assert.Equal(t, []string{"true"}, f.Host(2).Commands())
		assert.Zero(t, f.Host(1).Logins())
	})
}

func TestFactsDelegatedToLocalhostReachItsEntry(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		inv := f.Inventory()
		inv.Localhost = nil
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: "127.0.0.1", Dialer: f.Host(1)})
		set := drover.Task{Action: builtin.SetFact{}, Args: vars{"x": 1}, DelegateTo: "localhost", DelegateFacts: true}
		_, err := f.Run(t.Context(), inv, drover.Play{Hosts: "h1", Tasks: tasks{set, fleet.Assert("hostvars.localhost.x == 1")}})
		require.NoError(t, err)
	})
}
