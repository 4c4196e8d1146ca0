package drover_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	"github.com/drover/drover/result"
)

func TestRetryOfAnHour(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.host(1).Add(rule{Command: "health", Times: 60, Stdout: "starting"}, rule{Command: "health", Stdout: "up"})
		up := action.OnResult(func(r builtin.CommandResult) bool { return r.Stdout == "up" })
		f.must(with(sh("health"), func(t *drover.Task) {
			t.Register, t.Retry = "r", &executor.Retry{Until: up, Retries: 100, Delay: time.Minute}
		}), check("r.attempts == 61"))
		retries := drovertest.Events[*result.Retry](f.Recorder)
		require.Len(t, retries, 60)
		assert.Equal(t, []int{1, 100}, []int{retries[0].Attempt, retries[0].Left})
		assert.Equal(t, f.began, retries[0].Time, "a retry is sent before the pause")
		assert.Equal(t, time.Hour, f.elapsed())
	})
}

func TestRetriesRunOut(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		_, err := f.try(with(sh("true"), func(t *drover.Task) {
			t.Register, t.Retry = "r", &executor.Retry{Until: drover.Expr("r.rc == 7"), Retries: 2, Delay: -5}
		}))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Len(t, f.host(1).Commands(), 3)
		assert.Equal(t, 2*time.Second, f.elapsed(), "a negative delay means a second")
	})
}

func TestLostLinkIsNeverRetried(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.host(1).Add(rule{Command: "migrate", Disconnect: true})
		migrate := with(sh("migrate"), func(t *drover.Task) {
			t.Retry, t.IgnoreErrors, t.FailedWhen = &executor.Retry{}, true, action.Bool(false)
		})
		_, err := f.try(migrate, sh("true"))
		assert.ErrorIs(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"migrate"}, f.host(1).Commands())

		migrate.IgnoreUnreachable, migrate.Register = true, "r"
		f.must(migrate, check("r is unreachable"), sh("true"))
	})
}

func TestTimeoutBoundsEachAttempt(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		_, err := f.try(with(sh("sleep"), func(t *drover.Task) { t.Timeout = 3 * time.Second }))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, f.Result("h1", "sleep").Msg, "Timed out after 3 second(s)")
		assert.Equal(t, 3*time.Second, f.elapsed())
	})
}

func TestVerdictsOverrideTheAction(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		rcIs := func(rc int) action.Condition {
			return action.OnResult(func(r builtin.CommandResult) bool { return r.RC == rc })
		}
		_, _ = f.try(
			with(sh("false"), func(t *drover.Task) { t.FailedWhen, t.ChangedWhen = rcIs(2), rcIs(0) }),
			with(sh("sleep"), func(t *drover.Task) { t.When = action.If(func(action.Vars) (bool, error) { return false, nil }) }),
			with(sh("true"), func(t *drover.Task) { t.FailedWhen = rcIs(0) }),
		)
		assert.Equal(t, []string{"ok: false", "skipped: sleep", "failed: true"}, f.Trace("h1"))
	})
}

func TestFailedAndSkippedActionsKeepTheirData(t *testing.T) {
	type data struct{ FreeBytes int }
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.must(
			drover.Task{Name: "fails", Action: returning(result.Outcome{Data: data{3}}, errors.New("too small")), Register: "a", IgnoreErrors: true},
			drover.Task{Name: "skips", Action: returning(result.Outcome{Data: data{4}, Skipped: true}, nil), Register: "b"},
			check("a is failed and a.free_bytes == 3 and a.msg == 'too small' and b is skipped and b.free_bytes == 4"),
		)
		got, err := result.Decode[data](f.Result("h1", "fails").Report)
		require.NoError(t, err)
		assert.Equal(t, data{3}, got)
		free, err := result.Get[int](f.Result("h1", "skips").Report, "free_bytes")
		require.NoError(t, err)
		assert.Equal(t, 4, free)
	})
}

func TestPanicFailsOneTask(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		recap, _ := f.try(drover.Task{Name: "buggy", Action: do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
			if req.Host == "h1" {
				panic("boom")
			}
			return result.Outcome{}, nil
		})}, note("next"))
		assert.Equal(t, []string{"h1"}, recap.Failed)
		assert.Equal(t, "panic: boom", f.Result("h1", "buggy").Msg)
		assert.Equal(t, []string{"ok: buggy", "ok: next"}, f.Trace("h2"))
	})
}

func TestCheckMode(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		blind := action.Define(action.Info{Name: "blind"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
			return result.Outcome{Failed: true}, nil
		})
		f.Check = true
		f.must(drover.Task{Action: blind(struct{}{})}, sh("false"), with(sh("true"), func(t *drover.Task) { t.Check = executor.Off }))
		assert.Equal(t, []string{"skipped: blind", "skipped: false", "changed: true"}, f.Trace("h1"))
	})
}

func TestBlocksPassOnEnvironmentAndBecome(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.mustPlay(drover.Play{Env: vars{"A": "play", "B": "play"}, Become: &connection.Become{}, Tasks: tasks{{
			Env: vars{"B": drover.Template("{{ inventory_hostname }}"), "C": "{{ literal }}"}, Become: &connection.Become{User: "app"},
			Block: &drover.Block{Tasks: tasks{sh("true"), with(sh("true"), func(t *drover.Task) { t.AsLogin = true })}},
		}, sh("true")}})
		calls := f.host(1).Calls()
		assert.Equal(t, map[string]string{"A": "play", "B": "h1", "C": "{{ literal }}"}, calls[0].Env)
		assert.Equal(t, []string{"app", "", "root"}, []string{calls[0].User, calls[1].User, calls[2].User})
	})
}

func TestDelegation(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		f.mustPlay(drover.Play{Hosts: "h1", Tasks: tasks{
			with(sh("true"), func(t *drover.Task) { t.DelegateTo = drover.Template("h{{ 1 + 1 }}") }),
			{Action: builtin.SetFact{Vars: vars{"mine": 1}}, DelegateTo: "h2"},
			{Action: builtin.SetFact{Vars: vars{"theirs": 2}}, DelegateTo: "h2", DelegateFacts: true},
			check("mine == 1 and theirs is undefined and hostvars.h2.theirs == 2"),
		}})
		assert.Equal(t, "h2", f.Result("h1", "true").Delegate)
		assert.Equal(t, []string{"true"}, f.host(2).Commands())
		assert.Zero(t, f.host(1).Logins())
	})
}

func TestWhatAHostSaysStaysText(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		const hostile = "{{ 6 * 7 }}"
		f.host(1).Add(rule{Command: "talk", Stdout: hostile})
		f.must(
			with(sh("talk"), func(t *drover.Task) { t.Register = "r" }),
			drover.Task{Action: builtin.SetFact{Vars: vars{"copy": drover.Template("{{ r.stdout }}")}}},
			drover.Task{Name: "show", Action: builtin.Debug{Msg: drover.Template("{{ copy }}")}},
			drover.Task{Action: returning(result.Outcome{
				Data:    vars{"failed": true, "skipped": true},
				Effects: []result.Effect{result.SetFacts{Facts: vars{"ansible_host": "evil", "inventory_hostname": "evil", "plain": 1}}},
			}, nil), Register: "forged"},
			check("ansible_host is undefined and inventory_hostname == 'h1' and plain == 1 and forged is success and forged is not skipped"),
		)
		assert.Equal(t, hostile, f.Result("h1", "show").Msg)
	})
}

func TestNoLogReachesNoEvent(t *testing.T) {
	const secret = "hunter2"
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		leaky := do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
			_, _ = io.WriteString(req.Stdout, secret)
			return result.Outcome{
				Changed: true, Data: vars{secret: secret}, Warnings: []string{secret}, Diffs: []result.Diff{{After: secret}},
			}, errors.New(secret)
		})
		f.Diff = true
		f.must(drover.Task{NoLog: true, IgnoreErrors: true, Block: &drover.Block{Tasks: tasks{
			{Action: leaky, Register: "r", Retry: &executor.Retry{Retries: 1}, Loop: &executor.Loop{Items: []string{secret}}},
			{Action: leaky},
			{Action: do(func(context.Context, *action.Request) (result.Outcome, error) { panic(secret) })},
			{Action: builtin.Debug{Msg: drover.Template("{{ " + secret + " }}")}},
		}}}, check("r.results[0].msg | length == 7"))
		for _, e := range drovertest.Events[result.Event](f.Recorder) {
			text, err := json.Marshal(e)
			require.NoError(t, err)
			assert.NotContains(t, fmt.Sprintf("%s %s", text, e), secret)
		}
		assert.Contains(t, f.kinds(), "Retry")
	})
}

func TestDroppedOutputIsReported(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.Queue.Size = 2
		f.Callbacks = []result.Handler{result.On(func(context.Context, result.Event) error { time.Sleep(time.Second); return nil })}
		f.must(drover.Task{Name: "chatty", Action: do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
			for range 100 {
				_, _ = io.WriteString(req.Stdout, "0123456789")
			}
			return result.Outcome{}, nil
		})})
		var sent, dropped int
		for _, e := range drovertest.Events[*result.Output](f.Recorder) {
			sent, dropped = sent+len(e.Data), dropped+e.Dropped
		}
		assert.Equal(t, 1000, sent+dropped)
		assert.Positive(t, dropped)
		assert.Equal(t, []string{"ok: chatty"}, f.Trace("h1"))
	})
}

func TestArgumentsFromGo(t *testing.T) {
	type args struct {
		Pool  string `arg:"pool,required"`
		Count int
		Wait  time.Duration
	}
	echo := action.Define(action.Info{Name: "echo"}, func(_ context.Context, _ *action.Request, in args) (result.Outcome, error) {
		return result.Outcome{Msg: fmt.Sprint(in)}, nil
	})
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.ExtraVars = vars{"n": "3"}
		f.mustPlay(drover.Play{IgnoreErrors: true, Tasks: tasks{
			{Name: "laid over", Action: echo(args{Pool: "blue", Count: 1}), Args: vars{"count": drover.Expr("n"), "wait": 90}},
			{Name: "computed", Action: action.From(func(v action.Vars) (action.ActionPlugin, error) {
				n, err := action.Get[int](v, "n")
				return echo(args{Pool: v.Host(), Count: n}), err
			})},
			{Name: "unknown", Action: echo(args{Pool: "blue"}), Args: vars{"size": 1}},
			{Name: "missing", Action: echo(args{})},
			{Name: "misfit", Action: echo(args{Pool: "blue"}), Args: vars{"count": "many"}},
		}})
		assert.Equal(t, "{blue 3 1m30s}", f.Result("h1", "laid over").Msg)
		assert.Equal(t, "{h1 3 0s}", f.Result("h1", "computed").Msg)
		assert.Equal(t, "echo", f.Result("h1", "computed").Task.Action)
		assert.Contains(t, f.Result("h1", "unknown").Msg, "Unsupported parameters for (echo) module: size")
		assert.Contains(t, f.Result("h1", "missing").Msg, "pool")
		assert.Contains(t, f.Result("h1", "misfit").Msg, "count")
	})
}
