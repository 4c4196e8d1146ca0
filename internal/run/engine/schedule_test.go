package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

var allStrategies = []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.HostPinned{}, strategy.Rolling{Window: 100, MaxFailures: -1}}

func TestForksAndThrottleHoldUnderEveryStrategy(t *testing.T) {
	for _, s := range allStrategies {
		for _, tt := range []struct{ forks, throttle, want int }{{0, 0, 50}, {7, 0, 7}, {7, 3, 3}, {2, 3, 2}} {
			fleet.Test(t, 60, func(t *testing.T, f *fleet.Fleet) {
				var g fleet.Gauge
				f.Forks = tt.forks
				f.MustPlay(drover.Play{Strategy: s, Tasks: tasks{{Action: g.Action(), Throttle: tt.throttle}}})
				assert.Equal(t, tt.want, g.Peak(), "%T %+v", s, tt)
			})
		}
	}
}

func TestRunOnceSpansARollingBatch(t *testing.T) {
	fleet.Test(t, 5, func(t *testing.T, f *fleet.Fleet) {
		once := fleet.With(fleet.Shell("sleep"), func(t *drover.Task) { t.RunOnce, t.Register = true, "r" })
		f.MustPlay(drover.Play{Strategy: strategy.Rolling{Window: 2}, Tasks: tasks{once, fleet.Assert("r.rc == 0")}})
		assert.Len(t, f.Starts("sleep"), 1)
		assert.Len(t, f.Starts("check"), 5)
	})
}

func TestFatalErrorSpansARollingBatch(t *testing.T) {
	fleet.Test(t, 4, func(t *testing.T, f *fleet.Fleet) {
		f.AddUnevenWork()
		recap, _ := f.Play(t.Context(), drover.Play{
			Strategy: strategy.Rolling{Window: 2, MaxFailures: -1}, AnyErrorsFatal: true, Tasks: tasks{fleet.Shell("work"), fleet.FailOn("h2")},
		})
		assert.Equal(t, []string{"h2"}, recap.Failed)
		assert.Equal(t, []string{"h1", "h3", "h4"}, recap.Unfinished)
		assert.Equal(t, []string{"changed: work"}, f.Trace("h1"), "a running task finishes")
		assert.Empty(t, f.Trace("h3"))
	})
}

func TestFreeWarnsOfRunOnce(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		f.MustPlay(drover.Play{Strategy: strategy.Free{}, RunOnce: true, Tasks: tasks{fleet.Shell("true")}})
		assert.Len(t, f.Starts("true"), 3)
		assert.Len(t, drovertest.Events[*result.Warning](f.Recorder), 1)
	})
}

type strategyFunc func(context.Context, strategy.Batch) error

func (f strategyFunc) Run(ctx context.Context, b strategy.Batch) error { return f(ctx, b) }

func TestFaultyStrategyIsReported(t *testing.T) {
	for want, s := range map[string]strategyFunc{
		"did not finish: h2": func(ctx context.Context, b strategy.Batch) error { return strategy.Linear{}.Run(ctx, b.Only("h1")) },
		"gave up":            func(context.Context, strategy.Batch) error { return errors.New("gave up") },
		"panic: boom":        func(context.Context, strategy.Batch) error { panic("boom") },
	} {
		fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
			recap, err := f.Play(t.Context(), drover.Play{Strategy: s, Tasks: tasks{fleet.Note("x")}})
			assert.ErrorContains(t, err, want)
			assert.Contains(t, recap.Unfinished, "h2")
		})
	}
}

// randomTasks makes blocks, includes, flushes and tasks that take a while and may fail.
func randomTasks(rng *rand.Rand, depth int, coupled bool) (list tasks) {
	for range rng.IntN(4) {
		victim, wait := fmt.Sprint("h", rng.IntN(12)), time.Duration(rng.IntN(5))
		task := drover.Task{Name: fmt.Sprint("t", rng.Int32()), Notify: []string{"handler"}}
		switch kind := rng.IntN(8); {
		case kind < 2 && depth > 0:
			inner := func() tasks { return randomTasks(rng, depth-1, coupled) }
			task.Block = &drover.Block{Tasks: inner(), Rescue: inner(), Always: inner()}
		case kind == 2 && depth > 0:
			included := executor.Included{Name: task.Name, Tasks: randomTasks(rng, depth-1, coupled)}
			task.Notify, task.When = nil, drover.Expr("inventory_hostname != '"+victim+"'")
			task.Include = func(action.Vars) (executor.Included, error) { return included, nil }
		case kind == 3:
			task.Action = builtin.Meta{Do: result.FlushHandlers}
		default:
			task.RunOnce, task.AnyErrorsFatal = coupled && rng.IntN(5) == 0, coupled && rng.IntN(5) == 0
			task.Action = fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
				time.Sleep(wait * time.Duration(req.Host[1]%3))
				return result.Outcome{Changed: wait > 2, Failed: req.Host == victim}, nil
			})
		}
		list = append(list, task)
	}
	return list
}

func TestScheduleDoesNotChangeWhatIndependentHostsDo(t *testing.T) {
	for seed := range uint64(100) {
		fleet.Test(t, 4, func(t *testing.T, f *fleet.Fleet) {
			play := drover.Play{Tasks: randomTasks(rand.New(rand.NewPCG(seed, 0)), 3, false), Handlers: tasks{fleet.Note("handler")}}
			var first [][]string
			for _, play.Strategy = range allStrategies {
				_, _ = f.Play(t.Context(), play)
				traces := [][]string{f.Trace("h1"), f.Trace("h2"), f.Trace("h3"), f.Trace("h4")}
				if first == nil {
					first = traces
				}
				assert.Equal(t, first, traces, "seed %d, %T", seed, play.Strategy)
			}
		})
	}
}

func TestEveryStartHasOneResultAndEveryHostOneEnd(t *testing.T) {
	for seed := range uint64(200) {
		fleet.Test(t, 5, func(t *testing.T, f *fleet.Fleet) {
			rng := rand.New(rand.NewPCG(seed, 1))
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+rng.IntN(60)))
			defer cancel()
			f.Forks = 1 + rng.IntN(4)
			schedules := append([]strategy.Strategy{strategy.Rolling{Window: 2}}, allStrategies...)
			_, _ = f.Play(ctx, drover.Play{Strategy: schedules[seed%5], Tasks: randomTasks(rng, 3, true), Handlers: tasks{fleet.Note("handler")}})
			fleet.AssertBalanced(t, f.Recorder)
			assert.Len(t, drovertest.Events[*result.HostDone](f.Recorder), 5, "seed %d", seed)
		})
	}
}

func TestTimedPauseHoldsEachHost(t *testing.T) {
	const m = time.Minute
	for schedule, want := range map[strategy.Strategy][3]time.Duration{
		strategy.Linear{}:           {m, m, m},
		strategy.Free{}:             {m, m, m},
		strategy.Rolling{}:          {m, 2 * m, 3 * m},
		strategy.Rolling{Window: 2}: {m, m, 2 * m},
	} {
		fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
			pause := drover.Task{Action: builtin.Pause{}, Args: vars{"seconds": drover.Expr("60")}}
			f.MustPlay(drover.Play{Strategy: schedule, Tasks: tasks{pause, fleet.Note("after")}})
			assert.Equal(t, map[string]time.Duration{"h1": want[0], "h2": want[1], "h3": want[2]}, f.Starts("after"), "%#v", schedule)
		})
	}
}

func TestRollingAsksAQuestionOnce(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		answers := []string{"no", "yes"}
		f.Prompt = func(context.Context, string, bool) (string, error) {
			time.Sleep(time.Minute)
			defer func() { answers = answers[1:] }()
			return answers[0], nil
		}
		ask := drover.Task{Action: builtin.Pause{}, Register: "r", Retry: &executor.Retry{Until: drover.Expr("r.user_input == 'yes'")}}
		f.MustPlay(drover.Play{Strategy: strategy.Rolling{Window: 2}, Tasks: tasks{ask, fleet.Assert("r.attempts == 2")}})
		assert.Equal(t, 2*time.Minute, f.Elapsed())
	})
}
