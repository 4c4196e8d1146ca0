package drover_test

import (
	"context"
	"errors"
	"io"
	"runtime/pprof"
	"sync"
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
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func TestBadInputTouchesNoHost(t *testing.T) {
	type input struct {
		runner drover.Runner
		inv    inventory.Inventory
		play   drover.Play
	}
	add := func(task drover.Task) func(*input) {
		return func(in *input) { in.play.Tasks = append(in.play.Tasks, task) }
	}
	ping := builtin.Ping{}
	for want, spoil := range map[string]func(*input){
		"Forks is negative":            func(in *input) { in.runner.Forks = -1 },
		"Callbacks is nil":             func(in *input) { in.runner.Callbacks = []result.Handler{nil} },
		`"h1"`:                         func(in *input) { in.inv.Hosts = append(in.inv.Hosts, in.inv.Hosts[0]) },
		`"h9" has a nil Dialer`:        func(in *input) { in.inv.Hosts = append(in.inv.Hosts, inventory.Host{Name: "h9"}) },
		"Hosts is empty":               func(in *input) { in.play.Hosts = "" },
		`unknown Order "up"`:           func(in *input) { in.play.Order = "up" },
		"Serial share":                 func(in *input) { in.play.Serial = []executor.Share{{Hosts: -1}} },
		`limit "nobody"`:               func(in *input) { in.runner.Limit = "nobody" },
		`Only names "h*"`:              func(in *input) { in.runner.Only = []string{"h*"} },
		`task 2 ("empty"): no action`:  add(drover.Task{Name: "empty"}),
		"Action is a nil pointer":      add(drover.Task{Action: (*builtin.Ping)(nil)}),
		"rescue task 1: no action":     add(drover.Task{Block: &drover.Block{Rescue: tasks{{}}}}),
		"more than one of":             add(drover.Task{Action: ping, Block: &drover.Block{}}),
		"a Block cannot have":          add(drover.Task{Block: &drover.Block{}, Register: "x"}),
		"Register is not a valid":      add(drover.Task{Action: ping, Register: "a-b"}),
		"only a handler can Listen":    add(drover.Task{Action: ping, Listen: []string{"x"}}),
		"Async needs a positive Limit": add(drover.Task{Action: ping, Async: &executor.Async{}}),
		"Loop.Items is neither":        add(drover.Task{Action: ping, Loop: &executor.Loop{Items: "abc"}}),
		"parallel loop cannot":         add(drover.Task{Action: ping, Loop: &executor.Loop{Items: []int{1}, Parallel: 2, Pause: 1}}),
		"holds a function":             add(drover.Task{Action: ping, Vars: vars{"f": func() {}}}),
	} {
		t.Run(want, func(t *testing.T) {
			host := drovertest.NewHost(t, "h1")
			in := input{inv: drovertest.Inventory(host), play: drover.Play{Hosts: "all", Tasks: tasks{sh("true")}}}
			spoil(&in)
			recap, err := in.runner.Run(t.Context(), in.inv, in.play)
			assert.ErrorContains(t, err, want)
			assert.Nil(t, recap)
			assert.Zero(t, host.Logins())
		})
	}
}

func TestErrorTellsVerdictsApart(t *testing.T) {
	verdicts := []error{drover.ErrFailed, drover.ErrUnreachable, drover.ErrNoHosts, drover.ErrNoTask, drover.ErrUnfinished, context.DeadlineExceeded}
	only := func(t *testing.T, err error, want ...error) {
		t.Helper()
		var got []error
		for _, verdict := range verdicts {
			if errors.Is(err, verdict) {
				got = append(got, verdict)
			}
		}
		assert.Equal(t, want, got)
	}
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		recap, err := f.try(failOn("h2"), sh("true"))
		only(t, err, drover.ErrFailed)
		assert.Equal(t, []string{"h2"}, recap.Failed)
		assert.Equal(t, map[string]result.Counts{"h1": {OK: 2, Changed: 1}, "h2": {Failed: 1}}, recap.Hosts)

		_, err = f.play(t.Context(), drover.Play{Hosts: "nobody", Tasks: tasks{sh("true")}})
		only(t, err, drover.ErrNoHosts)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = f.play(ctx, drover.Play{Tasks: tasks{sh("sleep"), sh("true")}})
		only(t, err, drover.ErrUnfinished, context.DeadlineExceeded)
		assert.Equal(t, []string{"cancelled: sleep"}, f.Trace("h1"))
		assert.Equal(t, time.Second, f.elapsed())

		f.host(1).SetReachable(false)
		recap, err = f.try(sh("true"))
		only(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"h1"}, recap.Unreachable)

		f.StartAt = "missing"
		_, err = f.try(sh("true"))
		only(t, err, drover.ErrNoTask)
	})
}

func TestOneLoginAcrossPlays(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		asRoot := with(sh("true"), func(t *drover.Task) { t.Become = &connection.Become{} })
		delegated := with(sh("true"), func(t *drover.Task) { t.DelegateTo = "h1" })
		f.mustPlay(drover.Play{Hosts: "h1,h2", Tasks: tasks{sh("true"), asRoot}}, drover.Play{Tasks: tasks{delegated, note("local")}})
		assert.Equal(t, []int{1, 1, 0}, []int{f.host(1).Logins(), f.host(2).Logins(), f.host(3).Logins()})
	})
}

func TestOwnPoolKeepsLoginsAcrossConcurrentRuns(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		var pool connection.Pool
		defer pool.Close()
		runner, inv := drover.Runner{Connections: &pool}, f.inventory()
		play := drover.Play{Hosts: "all", Tasks: tasks{
			check("mine is undefined and 'added' not in groups"),
			{Action: builtin.SetFact{Vars: vars{"mine": 1}}},
			{Action: builtin.GroupBy{Key: "added"}},
			sh("sleep"),
		}}
		var runs sync.WaitGroup
		for range 5 {
			runs.Go(func() {
				_, err := runner.Run(t.Context(), inv, play)
				assert.NoError(t, err)
			})
			time.Sleep(time.Second)
		}
		runs.Wait()
		assert.Equal(t, 1, f.host(1).Logins())
	})
}

func TestTasksCarryProfileLabels(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		f.must(drover.Task{Name: "labelled", Action: do(func(ctx context.Context, _ *action.Request) (result.Outcome, error) {
			host, _ := pprof.Label(ctx, "host")
			task, _ := pprof.Label(ctx, "task")
			return result.Outcome{Msg: host + " " + task}, nil
		})})
		assert.Equal(t, "h2 labelled", f.Result("h2", "labelled").Msg)
	})
}

func TestOwnExecutor(t *testing.T) {
	withFleet(t, 4, func(t *testing.T, f *fleet) {
		f.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			switch {
			case job.Info.Name != "gated":
				return executor.Default{}.Execute(ctx, job)
			case job.Host == "h2":
				return nil
			case job.Host == "h3":
				panic("boom")
			case job.Host == "h4":
				return &result.TaskResult{}
			}
			return &result.TaskResult{Report: result.Report{Status: result.Changed}}
		})
		gated := drover.Task{Name: "gated", Action: builtin.Fail{}, Register: "r", Notify: []string{"handler"}}
		recap, _ := f.play(t.Context(), drover.Play{Tasks: tasks{gated, check("r is changed")}, Handlers: tasks{note("handler")}})
		assert.Equal(t, []string{"changed: gated", "ok: check", "ok: handler"}, f.Trace("h1"))
		assert.Equal(t, []string{"h2", "h3", "h4"}, recap.Failed)
		assert.Contains(t, f.Result("h2", "gated").Msg, "returned no result")
		assert.Contains(t, f.Result("h3", "gated").Msg, "boom")
		assert.Contains(t, f.Result("h4", "gated").Msg, "unknown status")
	})
}

func TestHandlerErrorStopsNoHost(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		broken := errors.New("disk full")
		f.Callbacks = []result.Handler{
			result.On(func(context.Context, *result.TaskStart) error { return broken }),
			result.On(func(context.Context, *result.TaskResult) error { panic("oops") }),
		}
		_, err := f.try(sh("true"), note("last"))
		assert.ErrorIs(t, err, broken)
		assert.ErrorContains(t, err, "oops")
		assert.Equal(t, []string{"changed: true", "ok: last"}, f.Trace("h1"))
	})
}

func TestCancelKillsWorkWhileTheQueueIsStuck(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		var killed time.Duration
		f.host(1).Add(rule{Command: "work", Run: func(ctx context.Context, _ drovertest.Call, _, _ io.Writer) int {
			<-ctx.Done()
			killed = f.elapsed()
			return 0
		}})
		f.Queue = result.QueueOptions{Size: 1, Grace: time.Minute}
		f.Callbacks = []result.Handler{result.On(func(ctx context.Context, _ *result.TaskStart) error { <-ctx.Done(); return nil })}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.play(ctx, drover.Play{Tasks: tasks{sh("work")}})
		assert.ErrorIs(t, err, result.ErrUndelivered)
		assert.Equal(t, time.Second, killed)
		assert.Equal(t, time.Second+time.Minute, f.elapsed())
	})
}

func TestList(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		f.Limit, f.SkipTags = "!h2", []string{"slow"}
		listings, err := f.List(t.Context(), f.inventory(), drover.Play{Name: "p", Hosts: "all", Tags: []string{"play"}, Tasks: tasks{
			{Tags: []string{"b"}, Block: &drover.Block{Tasks: tasks{sh("true")}, Rescue: tasks{note("rescue")}}},
			with(sh("sleep"), func(t *drover.Task) { t.Tags = []string{"slow"} }),
		}})
		require.NoError(t, err)
		assert.Equal(t, []drover.Listing{{
			Name: "p", Pattern: "all", Tags: []string{"play"}, Hosts: []string{"h1", "h3"},
			Tasks: []drover.ListedTask{{Name: "true", Tags: []string{"b", "play"}}},
		}}, listings)
		assert.Zero(t, f.host(1).Logins())
	})
}

func TestOnlyTakesNamesAsTheyAre(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		f.host(1).Name, f.Only = "h*", []string{"h*", "h3"}
		f.mustPlay(drover.Play{Hosts: "nobody"}, drover.Play{Tasks: tasks{check("ansible_play_hosts == ['h*', 'h3'] and groups.all | length == 3")}})
		assert.Equal(t, 1, drovertest.Events[*result.PlayStart](f.Recorder)[1].Index)

		f.Only = []string{}
		_, err := f.try(sh("true"))
		assert.ErrorIs(t, err, drover.ErrNoHosts)
	})
}
