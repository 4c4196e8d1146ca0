package drover_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime/pprof"
	"strings"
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
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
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
			in := input{inv: drovertest.Inventory(host), play: drover.Play{Hosts: "all", Tasks: tasks{fleet.Shell("true")}}}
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
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		recap, err := f.Try(fleet.FailOn("h2"), fleet.Shell("true"))
		only(t, err, drover.ErrFailed)
		assert.Equal(t, []string{"h2"}, recap.Failed)
		assert.Equal(t, map[string]result.Counts{"h1": {OK: 2, Changed: 1}, "h2": {Failed: 1}}, recap.Hosts)

		_, err = f.Play(t.Context(), drover.Play{Hosts: "nobody", Tasks: tasks{fleet.Shell("true")}})
		only(t, err, drover.ErrNoHosts)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = f.Play(ctx, drover.Play{Tasks: tasks{fleet.Shell("sleep"), fleet.Shell("true")}})
		only(t, err, drover.ErrUnfinished, context.DeadlineExceeded)
		assert.Equal(t, []string{"cancelled: sleep"}, f.Trace("h1"))
		assert.Equal(t, time.Second, f.Elapsed())

		f.Host(1).SetReachable(false)
		recap, err = f.Try(fleet.Shell("true"))
		only(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"h1"}, recap.Unreachable)

		f.StartAt = "missing"
		_, err = f.Try(fleet.Shell("true"))
		only(t, err, drover.ErrNoTask)
	})
}

func TestOneLoginAcrossPlays(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		asRoot := fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.Become = &connection.Become{} })
		delegated := fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.DelegateTo = "h1" })
		f.MustPlay(drover.Play{Hosts: "h1,h2", Tasks: tasks{fleet.Shell("true"), asRoot}}, drover.Play{Tasks: tasks{delegated, fleet.Note("local")}})
		assert.Equal(t, []int{1, 1, 0}, []int{f.Host(1).Logins(), f.Host(2).Logins(), f.Host(3).Logins()})
	})
}

func TestOwnPoolKeepsLoginsAcrossConcurrentRuns(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		var pool connection.Pool
		defer pool.Close()
		runner, inv := drover.Runner{Connections: &pool}, f.Inventory()
		play := drover.Play{Hosts: "all", Tasks: tasks{
			fleet.Assert("mine is undefined and 'added' not in groups"),
			{Action: builtin.SetFact{Vars: vars{"mine": 1}}},
			{Action: builtin.GroupBy{Key: "added"}},
			fleet.Shell("sleep"),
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
		assert.Equal(t, 1, f.Host(1).Logins())
	})
}

func TestTasksCarryProfileLabels(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Must(drover.Task{Name: "labelled", Action: fleet.Do(func(ctx context.Context, _ *action.Request) (result.Outcome, error) {
			host, _ := pprof.Label(ctx, "host")
			task, _ := pprof.Label(ctx, "task")
			return result.Outcome{Msg: host + " " + task}, nil
		})})
		assert.Equal(t, "h2 labelled", f.Result("h2", "labelled").Msg)
	})
}

func TestHandlerErrorStopsNoHost(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		broken := errors.New("disk full")
		f.Callbacks = []result.Handler{
			result.On(func(context.Context, *result.TaskStart) error { return broken }),
			result.On(func(context.Context, *result.TaskResult) error { panic("oops") }),
		}
		_, err := f.Try(fleet.Shell("true"), fleet.Note("last"))
		assert.ErrorIs(t, err, broken)
		assert.ErrorContains(t, err, "oops")
		assert.Equal(t, []string{"changed: true", "ok: last"}, f.Trace("h1"))
	})
}

func TestCancelKillsWorkWhileTheQueueIsStuck(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var killed time.Duration
		f.Host(1).Add(rule{Command: "work", Run: func(ctx context.Context, _ drovertest.Call, _, _ io.Writer) int {
			<-ctx.Done()
			killed = f.Elapsed()
			return 0
		}})
		f.Queue = result.QueueOptions{Size: 1, Grace: time.Minute}
		f.Callbacks = []result.Handler{result.On(func(ctx context.Context, _ *result.TaskStart) error { <-ctx.Done(); return nil })}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.Play(ctx, drover.Play{Tasks: tasks{fleet.Shell("work")}})
		assert.ErrorIs(t, err, result.ErrUndelivered)
		assert.Equal(t, time.Second, killed)
		assert.Equal(t, time.Second+time.Minute, f.Elapsed())
	})
}

func TestList(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		f.Limit, f.SkipTags = "!h2", []string{"slow"}
		listings, err := f.List(t.Context(), f.Inventory(), drover.Play{Name: "p", Hosts: "all", Tags: []string{"play"}, Tasks: tasks{
			{Tags: []string{"b"}, Block: &drover.Block{Tasks: tasks{fleet.Shell("true")}, Rescue: tasks{fleet.Note("rescue")}}},
			fleet.With(fleet.Shell("sleep"), func(t *drover.Task) { t.Tags = []string{"slow"} }),
		}})
		require.NoError(t, err)
		assert.Equal(t, []drover.Listing{{
			Name: "p", Pattern: "all", Tags: []string{"play"}, Hosts: []string{"h1", "h3"},
			Tasks: []drover.ListedTask{{Name: "true", Tags: []string{"b", "play"}}},
		}}, listings)
		assert.Zero(t, f.Host(1).Logins())
	})
}

func TestOnlyTakesNamesAsTheyAre(t *testing.T) {
	fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Name, f.Only = "h*", []string{"h*", "h3"}
		f.MustPlay(drover.Play{Hosts: "nobody"}, drover.Play{Tasks: tasks{fleet.Assert("ansible_play_hosts == ['h*', 'h3'] and groups.all | length == 3")}})
		assert.Equal(t, 1, drovertest.Events[*result.PlayStart](f.Recorder)[1].Index)

		f.Only = []string{}
		_, err := f.Try(fleet.Shell("true"))
		assert.ErrorIs(t, err, drover.ErrNoHosts)
	})
}

func TestAnEmptyListOfTheRecapSelectsNoHost(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		recap, err := f.Try(fleet.Note("first"))
		require.NoError(t, err)
		recaps := []*result.Recap{recap, new(result.Recap)}
		stored, err := json.Marshal(recap)
		require.NoError(t, err)
		require.NoError(t, json.NewDecoder(bytes.NewReader(stored)).Decode(recaps[1]))
		for e, err := range report.ReadJSONLines(strings.NewReader(`{"version":1,"type":"recap","event":{"hosts":{}}}`)) {
			require.NoError(t, err)
			recaps = append(recaps, e.(*result.Recap))
		}
		for _, r := range recaps {
			for _, f.Only = range [][]string{r.Failed, r.Unreachable, r.Unfinished, append(r.Failed, r.Unreachable...)} {
				_, err := f.Try(fleet.Note("again"))
				require.ErrorIs(t, err, drover.ErrNoHosts)
				assert.Empty(t, f.Starts("again"))
			}
		}
	})
}

func TestRunsErrorMatchesTheActions(t *testing.T) {
	own := &fs.PathError{Op: "open", Path: "hunter2", Err: fs.ErrPermission}
	failing := drover.Task{Action: fleet.Returning(result.Outcome{}, fmt.Errorf("%w: %w", own, context.DeadlineExceeded))}
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		for name, task := range map[string]drover.Task{
			"plain":       failing,
			"no_log":      fleet.With(failing, func(t *drover.Task) { t.NoLog = true }),
			"loop":        fleet.With(failing, func(t *drover.Task) { t.Loop = &executor.Loop{Items: []int{1, 2}} }),
			"retried":     fleet.With(failing, func(t *drover.Task) { t.Retry = &executor.Retry{} }),
			"unreachable": {Action: fleet.Returning(result.Outcome{}, errors.Join(own, connection.ErrUnreachable))},
			"condition":   fleet.With(fleet.Note("n"), func(t *drover.Task) { t.When = action.If(func(action.Vars) (bool, error) { return false, own }) }),
		} {
			_, err := f.Try(task)
			require.ErrorIs(t, err, fs.ErrPermission, name)
			found, _ := errors.AsType[*fs.PathError](err)
			assert.Same(t, own, found, name)
			assert.NotContains(t, err.Error(), "hunter2", name)
			assert.NotErrorIs(t, err, context.DeadlineExceeded, "%s: the run itself had no deadline", name)
		}

		ignored := fleet.With(failing, func(t *drover.Task) { t.IgnoreErrors = true })
		rescued := drover.Task{Block: &drover.Block{Tasks: tasks{failing}, Rescue: tasks{fleet.Note("rescue")}}}
		_, err := f.Try(ignored, rescued, fleet.Shell("false"))
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.NotErrorIs(t, err, fs.ErrPermission)
	})
}
