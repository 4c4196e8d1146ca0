package drover_test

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
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

type times = map[string]time.Duration

// uneven has "work" take a minute on h1, and a second elsewhere.
func (f *fleet) uneven() {
	f.host(1).Add(rule{Command: "work", Delay: time.Minute})
	for _, h := range f.hosts {
		h.Add(rule{Command: "work", Delay: time.Second})
	}
}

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
		withFleet(t, 3, func(t *testing.T, f *fleet) {
			f.uneven()
			f.Forks = 2
			f.mustPlay(drover.Play{Strategy: tt.strategy, Tasks: tasks{sh("work"), note("next")}})
			assert.Equal(t, tt.want, f.starts("next"), "%#v", tt.strategy)
		})
	}
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		f.uneven()
		f.mustPlay(drover.Play{Strategy: strategy.Free{}, Tasks: tasks{sh("work"), note("next")}})
		assert.Equal(t, times{"h1": m, "h2": s, "h3": s}, f.starts("next"))
	})
}

var allStrategies = []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.HostPinned{}, strategy.Rolling{Window: 100, MaxFailures: -1}}

func TestForksAndThrottleHoldUnderEveryStrategy(t *testing.T) {
	for _, s := range allStrategies {
		for _, tt := range []struct{ forks, throttle, want int }{{0, 0, 50}, {7, 0, 7}, {7, 3, 3}, {2, 3, 2}} {
			withFleet(t, 60, func(t *testing.T, f *fleet) {
				var g gauge
				f.Forks = tt.forks
				f.mustPlay(drover.Play{Strategy: s, Tasks: tasks{{Action: g.action(), Throttle: tt.throttle}}})
				assert.Equal(t, tt.want, g.peak, "%T %+v", s, tt)
			})
		}
	}
}

func TestRollingStopsPastItsBudget(t *testing.T) {
	withFleet(t, 5, func(t *testing.T, f *fleet) {
		f.host(3).SetReachable(false)
		recap, err := f.play(t.Context(),
			drover.Play{Strategy: strategy.Rolling{MaxFailures: 1}, Tasks: tasks{sh("true"), failOn("h1")}},
			drover.Play{Tasks: tasks{note("later")}})
		assert.ErrorIs(t, err, drover.ErrUnfinished)
		assert.Equal(t, []string{"h2", "h4", "h5"}, recap.Unfinished, "h2 misses the later play")
		assert.Equal(t, []string{"changed: true", "ok: risky"}, f.Trace("h2"))
	})
}

func TestRunOnceSpansARollingBatch(t *testing.T) {
	withFleet(t, 5, func(t *testing.T, f *fleet) {
		once := with(sh("sleep"), func(t *drover.Task) { t.RunOnce, t.Register = true, "r" })
		f.mustPlay(drover.Play{Strategy: strategy.Rolling{Window: 2}, Tasks: tasks{once, check("r.rc == 0")}})
		assert.Len(t, f.starts("sleep"), 1)
		assert.Len(t, f.starts("check"), 5)
	})
}

func TestFatalErrorSpansARollingBatch(t *testing.T) {
	withFleet(t, 4, func(t *testing.T, f *fleet) {
		f.uneven()
		recap, _ := f.play(t.Context(), drover.Play{
			Strategy: strategy.Rolling{Window: 2, MaxFailures: -1}, AnyErrorsFatal: true, Tasks: tasks{sh("work"), failOn("h2")},
		})
		assert.Equal(t, []string{"h2"}, recap.Failed)
		assert.Equal(t, []string{"h1", "h3", "h4"}, recap.Unfinished)
		assert.Equal(t, []string{"changed: work"}, f.Trace("h1"), "a running task finishes")
		assert.Empty(t, f.Trace("h3"))
	})
}

func TestFreeWarnsOfRunOnce(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		f.mustPlay(drover.Play{Strategy: strategy.Free{}, RunOnce: true, Tasks: tasks{sh("true")}})
		assert.Len(t, f.starts("true"), 3)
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
		withFleet(t, 2, func(t *testing.T, f *fleet) {
			recap, err := f.play(t.Context(), drover.Play{Strategy: s, Tasks: tasks{note("x")}})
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
			task.Action = do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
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
		withFleet(t, 4, func(t *testing.T, f *fleet) {
			play := drover.Play{Tasks: randomTasks(rand.New(rand.NewPCG(seed, 0)), 3, false), Handlers: tasks{note("handler")}}
			var first [][]string
			for _, play.Strategy = range allStrategies {
				_, _ = f.play(t.Context(), play)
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
		withFleet(t, 5, func(t *testing.T, f *fleet) {
			rng := rand.New(rand.NewPCG(seed, 1))
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+rng.IntN(60)))
			defer cancel()
			f.Forks = 1 + rng.IntN(4)
			schedules := append([]strategy.Strategy{strategy.Rolling{Window: 2}}, allStrategies...)
			_, _ = f.play(ctx, drover.Play{Strategy: schedules[seed%5], Tasks: randomTasks(rng, 3, true), Handlers: tasks{note("handler")}})
			assertBalanced(t, f.Recorder)
			assert.Len(t, drovertest.Events[*result.HostDone](f.Recorder), 5, "seed %d", seed)
		})
	}
}

// assertBalanced checks that each host's starts and results alternate.
func assertBalanced(t *testing.T, rec *drovertest.Recorder) {
	t.Helper()
	running := map[string]int{}
	for _, e := range drovertest.Events[result.Event](rec) {
		switch e := e.(type) {
		case *result.TaskStart:
			assert.Zero(t, running[e.Host], "%s starts a task before the last has a result", e.Host)
			running[e.Host] = e.Task.ID
		case *result.TaskResult:
			assert.Equal(t, running[e.Host], e.Task.ID, "%s has a result with no start", e.Host)
			delete(running, e.Host)
		}
	}
	assert.Empty(t, running)
}
