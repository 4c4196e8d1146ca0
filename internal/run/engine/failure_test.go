package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestRescueAndAlways(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		recap, _ := f.Try(drover.Task{Block: &drover.Block{
			Tasks:  tasks{fleet.FailOn("h2", "h3"), fleet.Note("rest")},
			Rescue: tasks{fleet.Assert("ansible_failed_task.name == 'risky' and inventory_hostname == 'h2'")},
			Always: tasks{fleet.Note("always")},
		}}, fleet.Note("after"))
		assert.Equal(t, []string{"ok: risky", "ok: rest", "ok: always", "ok: after"}, f.Trace("h1"))
		assert.Equal(t, []string{"failed: risky", "ok: check", "ok: always", "ok: after"}, f.Trace("h2"))
		assert.Equal(t, []string{"failed: risky", "failed: check", "ok: always"}, f.Trace("h3"))
		assert.Equal(t, []string{"h3"}, recap.Failed)
		assert.Equal(t, result.Counts{OK: 3, Rescued: 1}, recap.Hosts["h2"])
	})
}

func TestFailedBatchLeavesTheRestUnfinished(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		recap, err := f.Play(t.Context(), drover.Play{Serial: []executor.Share{{Hosts: 1}}, Tasks: tasks{fleet.FailOn("h2")}})
		assert.ErrorIs(t, err, drover.ErrUnfinished)
		assert.Equal(t, []string{"h3"}, recap.Unfinished)
		assert.Empty(t, f.Trace("h3"))
	})
}

func TestMaxFailPercentageMustBeExceeded(t *testing.T) {
	fleet.Test(t, 4, func(t *testing.T, f *fleet.Fleet) {
		for limit, goesOn := range map[float64]bool{25: true, 24: false} {
			_, _ = f.Play(t.Context(), drover.Play{MaxFailPercentage: &limit, Tasks: tasks{fleet.FailOn("h1"), fleet.Note("next")}})
			assert.Equal(t, goesOn, f.Result("h4", "next") != nil, limit)
		}
	})
}

func TestFailedRunOnceIsRescuedOnEveryHost(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		once := fleet.With(fleet.Shell("false"), func(t *drover.Task) { t.RunOnce = true })
		f.Must(drover.Task{Block: &drover.Block{Tasks: tasks{once, fleet.Note("never")}, Rescue: tasks{fleet.Note("rescue")}}})
		assert.Equal(t, []string{"failed: false", "ok: rescue"}, f.Trace("h1"))
		assert.Equal(t, []string{"ok: rescue"}, f.Trace("h2"))
	})
}
