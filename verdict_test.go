package drover_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
	"github.com/drover/drover/strategy"
)

func TestRollingPastItsBudgetEndsTheRun(t *testing.T) {
	for name, first := range map[string]drover.Play{
		"last host":         {Strategy: strategy.Rolling{}, Tasks: tasks{failOn("h4")}},
		"all under way":     {Strategy: strategy.Rolling{Window: 4, MaxFailures: 1}, Tasks: tasks{sh("sleep"), failOn("h1", "h2")}},
		"last of its batch": {Strategy: strategy.Rolling{}, Serial: []executor.Share{{Hosts: 2}}, Tasks: tasks{failOn("h2")}},
	} {
		withFleet(t, 4, func(t *testing.T, f *fleet) {
			recap, err := f.play(t.Context(), first, drover.Play{Tasks: tasks{note("next")}})
			require.ErrorIs(t, err, drover.ErrUnfinished, name)
			assert.Empty(t, f.starts("next"), name)
			assert.Empty(t, recap.Aborted, name)
		})
	}
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		within := drover.Play{Strategy: strategy.Rolling{MaxFailures: 1}, Tasks: tasks{failOn("h2")}}
		_, err := f.play(t.Context(), within, drover.Play{Tasks: tasks{note("next")}})
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Len(t, f.starts("next"), 1)
	})
}

func TestTimedPauseHoldsEachHost(t *testing.T) {
	const m = time.Minute
	for schedule, want := range map[strategy.Strategy][3]time.Duration{
		strategy.Linear{}:           {m, m, m},
		strategy.Free{}:             {m, m, m},
		strategy.Rolling{}:          {m, 2 * m, 3 * m},
		strategy.Rolling{Window: 2}: {m, m, 2 * m},
	} {
		withFleet(t, 3, func(t *testing.T, f *fleet) {
			pause := drover.Task{Action: builtin.Pause{}, Args: vars{"seconds": drover.Expr("60")}}
			f.mustPlay(drover.Play{Strategy: schedule, Tasks: tasks{pause, note("after")}})
			assert.Equal(t, map[string]time.Duration{"h1": want[0], "h2": want[1], "h3": want[2]}, f.starts("after"), "%#v", schedule)
		})
	}
}

func TestRollingAsksAQuestionOnce(t *testing.T) {
	withFleet(t, 3, func(t *testing.T, f *fleet) {
		answers := []string{"no", "yes"}
		f.Prompt = func(context.Context, string, bool) (string, error) {
			time.Sleep(time.Minute)
			defer func() { answers = answers[1:] }()
			return answers[0], nil
		}
		ask := drover.Task{Action: builtin.Pause{}, Register: "r", Retry: &executor.Retry{Until: drover.Expr("r.user_input == 'yes'")}}
		f.mustPlay(drover.Play{Strategy: strategy.Rolling{Window: 2}, Tasks: tasks{ask, check("r.attempts == 2")}})
		assert.Equal(t, 2*time.Minute, f.elapsed())
	})
}

func TestAnEmptyListOfTheRecapSelectsNoHost(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		recap, err := f.try(note("first"))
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
				_, err := f.try(note("again"))
				require.ErrorIs(t, err, drover.ErrNoHosts)
				assert.Empty(t, f.starts("again"))
			}
		}
	})
}

func TestRunsErrorMatchesTheActions(t *testing.T) {
	own := &fs.PathError{Op: "open", Path: "hunter2", Err: fs.ErrPermission}
	failing := drover.Task{Action: returning(result.Outcome{}, fmt.Errorf("%w: %w", own, context.DeadlineExceeded))}
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		for name, task := range map[string]drover.Task{
			"plain":       failing,
			"no_log":      with(failing, func(t *drover.Task) { t.NoLog = true }),
			"loop":        with(failing, func(t *drover.Task) { t.Loop = &executor.Loop{Items: []int{1, 2}} }),
			"retried":     with(failing, func(t *drover.Task) { t.Retry = &executor.Retry{} }),
			"unreachable": {Action: returning(result.Outcome{}, errors.Join(own, connection.ErrUnreachable))},
			"condition":   with(note("n"), func(t *drover.Task) { t.When = action.If(func(action.Vars) (bool, error) { return false, own }) }),
		} {
			_, err := f.try(task)
			require.ErrorIs(t, err, fs.ErrPermission, name)
			found, _ := errors.AsType[*fs.PathError](err)
			assert.Same(t, own, found, name)
			assert.NotContains(t, err.Error(), "hunter2", name)
			assert.NotErrorIs(t, err, context.DeadlineExceeded, "%s: the run itself had no deadline", name)
		}

		ignored := with(failing, func(t *drover.Task) { t.IgnoreErrors = true })
		rescued := drover.Task{Block: &drover.Block{Tasks: tasks{failing}, Rescue: tasks{note("rescue")}}}
		_, err := f.try(ignored, rescued, sh("false"))
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.NotErrorIs(t, err, fs.ErrPermission)
	})
}

// reading is a task that reads the variable r as a T.
func reading[T any](got *T, err *error) drover.Task {
	return drover.Task{Action: do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
		*got, *err = action.Get[T](req.Vars, "r")
		return result.Outcome{}, nil
	})}
}

func TestAResultWithNoExitStatusIsNoCommandResult(t *testing.T) {
	for name, task := range map[string]drover.Task{
		"timeout":        with(sh("sleep"), func(t *drover.Task) { t.Timeout = time.Second }),
		"skip":           with(sh("true"), func(t *drover.Task) { t.When = action.Bool(false) }),
		"check mode":     with(sh("true"), func(t *drover.Task) { t.Check = executor.On }),
		"failed loop":    with(sh("false"), func(t *drover.Task) { t.Loop = &executor.Loop{Items: []int{1}} }),
		"running job":    detached("sleep", time.Hour, 0),
		"null status":    {Action: returning(result.Outcome{Failed: true, Data: vars{"rc": nil, "stdout": ""}}, nil)},
		"another action": note("n"),
	} {
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			var (
				got builtin.CommandResult
				err error
			)
			task.Name, task.Register, task.IgnoreErrors = "task", "r", true
			f.must(task, reading(&got, &err))
			require.ErrorContains(t, err, "does not fit builtin.CommandResult", name)
			_, err = result.Decode[builtin.CommandResult](f.Result("h1", "task").Report)
			require.ErrorContains(t, err, "does not fit builtin.CommandResult", name)
		})
	}
}

func TestAnItemWithNoExitStatusIsNoCommandResult(t *testing.T) {
	for why, change := range map[string]func(*drover.Task){
		"Timed out":   func(t *drover.Task) { t.Timeout = time.Second },
		"was skipped": func(t *drover.Task) { t.When = drover.Expr("item == 1") },
	} {
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			task := with(sh("sleep"), change)
			task.Name, task.Register, task.IgnoreErrors = "task", "r", true
			task.Loop = &executor.Loop{Items: []int{1, 2}}
			errs := map[string]error{}
			f.must(task, drover.Task{Action: do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
				_, errs["list"] = action.Get[[]builtin.CommandResult](req.Vars, "r", "results")
				_, errs["field"] = action.Get[struct{ Results []*builtin.CommandResult }](req.Vars, "r")
				_, errs["expression"] = action.Eval[builtin.CommandResult](req.Vars, drover.Expr("r.results | last"))
				_, err := action.Get[[]struct {
					builtin.CommandResult
					Skipped, Failed bool
				}](req.Vars, "r", "results")
				return result.Outcome{}, err
			})})
			_, errs["event"] = result.Get[[]builtin.CommandResult](f.Result("h1", "task").Report, "results")
			require.Len(t, errs, 4)
			for way, err := range errs {
				require.ErrorContains(t, err, why, way)
			}
		})
	}
}

func TestAStructCanAskWhetherTheTaskRan(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		var (
			got struct {
				builtin.CommandResult
				Skipped bool
			}
			err error
		)
		f.must(with(sh("true"), func(t *drover.Task) { t.When, t.Register = action.Bool(false), "r" }), reading(&got, &err))
		require.NoError(t, err)
		assert.True(t, got.Skipped)
	})
}

func never[R any]() action.Condition { return action.OnResult(func(R) bool { return false }) }

func TestOnResultRefusesAnotherActionsType(t *testing.T) {
	for i, verdict := range []action.Condition{
		never[builtin.StatResult](), never[builtin.URIResult](), never[builtin.AptResult](), never[*builtin.EditResult](),
		never[builtin.JobResult](), never[struct{ Healthy bool }](),
	} {
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			_, err := f.try(with(sh("false"), func(t *drover.Task) { t.FailedWhen = verdict }))
			require.ErrorIs(t, err, drover.ErrFailed, i)
			assert.Contains(t, f.Result("h1", "false").Msg, "A 'failed_when' expression failed", i)
		})
	}
}

func TestUntilRetriesAnAttemptThatHadNoData(t *testing.T) {
	type health struct{ Ready bool }
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		attempts := 0
		probe := do(func(context.Context, *action.Request) (result.Outcome, error) {
			attempts++
			if attempts < 3 {
				return result.Outcome{}, errors.New("connection refused")
			}
			return result.Outcome{Data: health{true}}, nil
		})
		f.must(drover.Task{Action: probe, Retry: &executor.Retry{Until: action.OnResult(func(h health) bool { return h.Ready })}})
		assert.Equal(t, 3, attempts)
	})
}

func TestCheckModeSkipsAPolledJobQuietly(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.Check = true
		f.must(with(detached("true", time.Hour, time.Second), func(t *drover.Task) { t.FailedWhen = never[builtin.CommandResult]() }))
		assert.Empty(t, f.host(1).Commands())
	})
}

func TestGroupByKeepsTheControllerOutOfAll(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		plays := []drover.Play{{Hosts: "localhost", Tasks: tasks{
			{Action: builtin.GroupBy{Key: "tools", Parents: []string{"up"}}},
			check("group_names == ['tools', 'up'] and groups.all == ['h1'] and hostvars | list == ['h1']"),
		}}}
		// As ansible-core 2.20.3 matches them.
		want := map[string]bool{"all": false, "!h1": false, "ungrouped": false, "local*": false, "all:&tools": false, "tools": true, "up": true}
		for pattern := range want {
			plays = append(plays, drover.Play{Hosts: pattern, Tasks: tasks{note(pattern)}})
		}
		f.mustPlay(plays...)
		for pattern, runs := range want {
			assert.Equal(t, runs, f.Result("localhost", pattern) != nil, pattern)
		}
	})
}

func TestFactsDelegatedToLocalhostReachItsEntry(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		inv := f.inventory()
		inv.Localhost = nil
		inv.Hosts = append(inv.Hosts, inventory.Host{Name: "127.0.0.1", Dialer: f.host(1)})
		set := drover.Task{Action: builtin.SetFact{}, Args: vars{"x": 1}, DelegateTo: "localhost", DelegateFacts: true}
		_, err := f.Run(t.Context(), inv, drover.Play{Hosts: "h1", Tasks: tasks{set, check("hostvars.localhost.x == 1")}})
		require.NoError(t, err)
	})
}
