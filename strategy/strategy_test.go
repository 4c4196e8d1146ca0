package strategy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/strategy"
)

type times = map[string]time.Duration

func TestWhenEachStrategyAdvances(t *testing.T) {
	const s, m = time.Second, time.Minute
	for _, tt := range []struct {
		strategy strategy.Strategy
		want     times
	}{
		{strategy.Linear{}, times{"h1": m, "h2": m, "h3": m}},
		{strategy.HostPinned{}, times{"h1": m, "h2": s, "h3": 2 * s}},
		{strategy.Rolling{}, times{"h1": m, "h2": m + s, "h3": m + 2*s}},
		{strategy.Rolling{Window: 2}, times{"h1": m, "h2": s, "h3": 2 * s}},
	} {
		fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
			f.AddUnevenWork()
			f.Forks = 2
			f.MustPlay(drover.Play{Strategy: tt.strategy, Tasks: tasks{fleet.Shell("work"), fleet.Note("next")}})
			assert.Equal(t, tt.want, f.Starts("next"), "%#v", tt.strategy)
		})
	}
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		f.AddUnevenWork()
		f.MustPlay(drover.Play{Strategy: strategy.Free{}, Tasks: tasks{fleet.Shell("work"), fleet.Note("next")}})
		assert.Equal(t, times{"h1": m, "h2": s, "h3": s}, f.Starts("next"))
	})
}

func TestRollingStopsPastItsBudget(t *testing.T) {
	fleet.Test(t, 5, func(t *testing.T, f *fleet.Fleet) {
		f.Host(3).SetReachable(false)
		recap, err := f.Play(t.Context(),
			drover.Play{Strategy: strategy.Rolling{MaxFailures: 1}, Tasks: tasks{fleet.Shell("true"), fleet.FailOn("h1")}},
			drover.Play{Tasks: tasks{fleet.Note("later")}})
		assert.ErrorIs(t, err, drover.ErrUnfinished)
		assert.Equal(t, []string{"h2", "h4", "h5"}, recap.Unfinished, "h2 misses the later play")
		assert.Equal(t, []string{"changed: true", "ok: risky"}, f.Trace("h2"))
	})
}

func TestRollingPastItsBudgetEndsTheRun(t *testing.T) {
	for name, first := range map[string]drover.Play{
		"last host":         {Strategy: strategy.Rolling{}, Tasks: tasks{fleet.FailOn("h4")}},
		"all under way":     {Strategy: strategy.Rolling{Window: 4, MaxFailures: 1}, Tasks: tasks{fleet.Shell("sleep"), fleet.FailOn("h1", "h2")}},
		"last of its batch": {Strategy: strategy.Rolling{}, Serial: []executor.Share{{Hosts: 2}}, Tasks: tasks{fleet.FailOn("h2")}},
	} {
		fleet.Test(t, 4, func(t *testing.T, f *fleet.Fleet) {
			recap, err := f.Play(t.Context(), first, drover.Play{Tasks: tasks{fleet.Note("next")}})
			require.ErrorIs(t, err, drover.ErrUnfinished, name)
			assert.Empty(t, f.Starts("next"), name)
			assert.Empty(t, recap.Aborted, name)
		})
	}
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		within := drover.Play{Strategy: strategy.Rolling{MaxFailures: 1}, Tasks: tasks{fleet.FailOn("h2")}}
		_, err := f.Play(t.Context(), within, drover.Play{Tasks: tasks{fleet.Note("next")}})
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Len(t, f.Starts("next"), 1)
	})
}
