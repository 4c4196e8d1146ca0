package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/dev/fleet"
)

func TestBlocksPassOnEnvironmentAndBecome(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(drover.Play{Env: vars{"A": "play", "B": "play"}, Become: &connection.Become{}, Tasks: tasks{{
			Env: vars{"B": drover.Template("{{ inventory_hostname }}"), "C": "{{ literal }}"}, Become: &connection.Become{User: "app"},
			Block: &drover.Block{Tasks: tasks{fleet.Shell("true"), fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.AsLogin = true })}},
		}, fleet.Shell("true")}})
		calls := f.Host(1).Calls()
		assert.Equal(t, map[string]string{"A": "play", "B": "h1", "C": "{{ literal }}"}, calls[0].Env)
		assert.Equal(t, []string{"app", "", "root"}, []string{calls[0].User, calls[1].User, calls[2].User})
	})
}
