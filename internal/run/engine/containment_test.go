package engine_test

import (
	"context"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
	"github.com/drover/drover/strategy"
)

// A crash never returns. As a value, it is one of each of several plug-ins.
type crash struct{ now func() }

func (c crash) MarshalText() ([]byte, error) { c.now(); return nil, nil }

func (c crash) Write([]byte) (int, error) { c.now(); return 0, nil }

func (c crash) Run(context.Context, strategy.Batch) error { c.now(); return nil }

func (c crash) Bind(connection.Target) connection.Binding { c.now(); return nil }

func (c crash) Holds(action.Vars) (bool, error) { c.now(); return false, nil }

func (c crash) Eval(action.Vars) (any, error) { c.now(); return nil, nil }

type crashingInfo struct {
	action.ActionPlugin
	c crash
}

func (a crashingInfo) Info() action.Info { a.c.now(); return action.Info{} }

// crashSites put c in each place where a run calls the program's code.
func crashSites(c crash) map[string]func(*fleet.Fleet, *drover.Play, *drover.Task) {
	type (
		play = drover.Play
		task = drover.Task
	)
	return map[string]func(*fleet.Fleet, *play, *task){
		"when":         func(_ *fleet.Fleet, _ *play, t *task) { t.When = c },
		"run once":     func(_ *fleet.Fleet, _ *play, t *task) { t.When, t.RunOnce = c, true },
		"changed when": func(_ *fleet.Fleet, _ *play, t *task) { t.ChangedWhen = c },
		"until":        func(_ *fleet.Fleet, _ *play, t *task) { t.Retry = &executor.Retry{Until: c} },
		"items":        func(_ *fleet.Fleet, _ *play, t *task) { t.Loop = &executor.Loop{Items: c} },
		"break when":   func(_ *fleet.Fleet, _ *play, t *task) { t.Loop = &executor.Loop{Items: []int{1}, BreakWhen: c} },
		"parallel item": func(_ *fleet.Fleet, _ *play, t *task) {
			t.When, t.Loop = c, &executor.Loop{Items: []int{1, 2}, Parallel: 2}
		},
		"argument":      func(_ *fleet.Fleet, _ *play, t *task) { t.Args = vars{"msg": c} },
		"environment":   func(_ *fleet.Fleet, _ *play, t *task) { t.Env = vars{"A": c} },
		"delegate":      func(_ *fleet.Fleet, _ *play, t *task) { t.DelegateTo = c },
		"task variable": func(_ *fleet.Fleet, _ *play, t *task) { t.Vars = vars{"v": c} },
		"play variable": func(_ *fleet.Fleet, p *play, _ *task) { p.Vars = vars{"v": c} },
		"extra vars":    func(f *fleet.Fleet, _ *play, _ *task) { f.ExtraVars = vars{"v": c} },
		"info":          func(_ *fleet.Fleet, _ *play, t *task) { t.Action = crashingInfo{c: c} },
		"data": func(_ *fleet.Fleet, _ *play, t *task) {
			t.Action = fleet.Returning(result.Outcome{Data: vars{"v": c}}, nil)
		},
		"strategy": func(_ *fleet.Fleet, p *play, _ *task) { p.Strategy = c },
		"binder":   func(f *fleet.Fleet, _ *play, t *task) { f.Connections, *t = c, fleet.Shell("true") },
		"reset":    func(f *fleet.Fleet, _ *play, t *task) { f.Connections, *t = c, meta(result.ResetConnection) },
		"on result": func(_ *fleet.Fleet, _ *play, t *task) {
			t.FailedWhen = action.OnResult(func(vars) bool { c.now(); return false })
		},
		"include": func(_ *fleet.Fleet, _ *play, t *task) {
			*t = task{Include: func(action.Vars) (executor.Included, error) { c.now(); return executor.Included{}, nil }}
		},
		"effect": func(_ *fleet.Fleet, _ *play, t *task) {
			t.Action = fleet.Returning(result.Outcome{Effects: []result.Effect{result.SetVars{Vars: vars{"v": c}}}}, nil)
		},
		"executor": func(f *fleet.Fleet, _ *play, _ *task) {
			f.Executor = executor.Func(func(context.Context, *executor.Job) *result.TaskResult { c.now(); return nil })
		},
		"executor's data": func(f *fleet.Fleet, _ *play, _ *task) {
			f.Executor = executor.Func(func(context.Context, *executor.Job) *result.TaskResult {
				return &result.TaskResult{Report: result.Report{Status: result.OK, Data: vars{"v": c}}}
			})
		},
		"prompt": func(f *fleet.Fleet, _ *play, t *task) {
			t.Action = builtin.Pause{}
			f.Prompt = func(context.Context, string, bool) (string, error) { c.now(); return "", nil }
		},
		"writer": func(f *fleet.Fleet, _ *play, _ *task) {
			f.Queue.Size = 1
			f.Callbacks = []result.Handler{&report.Console{Out: c}}
		},
		"writer on a timer": func(f *fleet.Fleet, _ *play, t *task) {
			*t = fleet.Shell("sleep")
			began := time.Now()
			f.Callbacks = []result.Handler{&report.Progress{Out: writerFunc(func(p []byte) (int, error) {
				if time.Since(began) > 0 && time.Since(began) < time.Minute {
					c.now()
				}
				return len(p), nil
			})}}
		},
	}
}

type writerFunc func([]byte) (int, error)

var _ io.Writer = writerFunc(nil)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestACallbackThatNeverReturnsFailsTheRun(t *testing.T) {
	schedules := map[string]strategy.Strategy{"linear": strategy.Linear{}, "free": strategy.Free{}, "rolling": strategy.Rolling{Window: 2}}
	for how, now := range map[string]func(){"Goexit": runtime.Goexit, "panic": func() { panic("boom") }} {
		for site, place := range crashSites(crash{now}) {
			for name, schedule := range schedules {
				for _, size := range []int{1, 3} {
					t.Run(how+"/"+site+"/"+name, func(t *testing.T) {
						fleet.Test(t, size, func(t *testing.T, f *fleet.Fleet) {
							play := drover.Play{Strategy: schedule, Tasks: tasks{fleet.Note("first"), fleet.Note("second")}}
							place(f, &play, &play.Tasks[1])
							recap, err := f.Play(t.Context(), play)
							require.Error(t, err)
							if recap != nil {
								assert.Len(t, drovertest.Events[*result.Recap](f.Recorder), 1)
							}
							assert.Len(t, drovertest.Events[*result.TaskResult](f.Recorder), len(drovertest.Events[*result.TaskStart](f.Recorder)))
						})
					})
				}
			}
		}
	}
}

func TestGoexitFailsOnlyItsOwnTask(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		exit := crash{runtime.Goexit}
		f.Must(
			fleet.With(fleet.Note("ignored"), func(t *drover.Task) { t.When, t.IgnoreErrors = exit, true }),
			drover.Task{Block: &drover.Block{
				Tasks:  tasks{fleet.With(fleet.Note("rescued"), func(t *drover.Task) { t.Args = vars{"msg": exit} })},
				Rescue: tasks{fleet.Note("rescue")},
			}},
			fleet.With(fleet.Note("label"), func(t *drover.Task) { t.Loop = &executor.Loop{Items: []int{1, 2}, Parallel: 2, Label: exit} }),
		)
		assert.Equal(t, []string{"failed: ignored", "failed: rescued", "ok: rescue", "ok: label"}, f.Trace("h1"))
	})
}

func TestActionThatEndsItsGoroutineFails(t *testing.T) {
	exits := fleet.Do(func(context.Context, *action.Request) (result.Outcome, error) {
		runtime.Goexit()
		return result.Outcome{}, nil
	})
	for _, loop := range []*executor.Loop{nil, {Items: []int{1, 2, 3}, Parallel: 2}} {
		fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
			recap, err := f.Try(drover.Task{Action: exits, Loop: loop})
			require.ErrorIs(t, err, drover.ErrFailed)
			assert.Equal(t, []string{"h1", "h2"}, recap.Failed)
		})
	}
}
