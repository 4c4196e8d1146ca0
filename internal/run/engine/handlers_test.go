package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func notifying(topics ...string) drover.Task {
	return fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.Notify = topics })
}

func TestHandlersRunOnceInTheirOwnOrder(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(drover.Play{
			Tasks: tasks{
				notifying("topic", "first"), notifying("first"),
				fleet.With(fleet.Note("unchanged"), func(t *drover.Task) { t.Notify = []string{"never"} }),
				meta(result.FlushHandlers), fleet.Note("between"), notifying("chained"),
			},
			Handlers: tasks{
				fleet.With(notifying("chained"), func(t *drover.Task) { t.Name = "first" }),
				fleet.With(fleet.Note("listener"), func(t *drover.Task) { t.Listen = []string{"topic"} }),
				fleet.Note("never"), fleet.Note("chained"),
			},
		})
		assert.Equal(t, []string{
			"changed: true", "changed: true", "ok: unchanged", "ok: meta", "changed: first", "ok: listener", "ok: chained",
			"ok: between", "changed: true", "ok: chained",
		}, f.Trace("h1"))
	})
}

func TestFailedHostRunsHandlersOnlyIfForced(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		for _, force := range []bool{false, true} {
			_, err := f.Play(t.Context(), drover.Play{ForceHandlers: force, Tasks: tasks{notifying("h"), fleet.Shell("false")}, Handlers: tasks{fleet.Note("h")}})
			assert.ErrorIs(t, err, drover.ErrFailed)
			assert.Equal(t, force, f.Result("h1", "h") != nil)
		}
	})
}

func TestUnknownHandlerEndsTheRun(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		// An action's own effect cannot be checked before the run.
		typo := result.Outcome{Changed: true, Effects: []result.Effect{result.Notify{Handlers: []string{"typo"}}}}
		recap, err := f.Try(drover.Task{Action: fleet.Returning(typo, nil)}, fleet.Note("next"))
		assert.ErrorContains(t, err, "'typo' was not found")
		assert.Contains(t, recap.Aborted, "typo")
		assert.Nil(t, f.Result("h1", "next"))
	})
}
