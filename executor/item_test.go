package executor_test

import (
	"bytes"
	"context"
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
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestPanicFailsOneTask(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		recap, _ := f.Try(drover.Task{Name: "buggy", Action: fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
			if req.Host == "h1" {
				panic("boom")
			}
			return result.Outcome{}, nil
		})}, fleet.Note("next"))
		assert.Equal(t, []string{"h1"}, recap.Failed)
		assert.Equal(t, "panic: boom", f.Result("h1", "buggy").Msg)
		assert.Equal(t, []string{"ok: buggy", "ok: next"}, f.Trace("h2"))
	})
}

func TestCheckMode(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		blind := action.Define(action.Info{Name: "blind"}, func(context.Context, *action.Request, struct{}) (result.Outcome, error) {
			return result.Outcome{Failed: true}, nil
		})
		f.Check = true
		f.Must(drover.Task{Action: blind(struct{}{})}, fleet.Shell("false"), fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.Check = executor.Off }))
		assert.Equal(t, []string{"skipped: blind", "skipped: false", "changed: true"}, f.Trace("h1"))
	})
}

func TestWhatAHostSaysStaysText(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		const hostile = "{{ 6 * 7 }}"
		f.Host(1).Add(rule{Command: "talk", Stdout: hostile})
		f.Must(
			fleet.With(fleet.Shell("talk"), func(t *drover.Task) { t.Register = "r" }),
			drover.Task{Action: builtin.SetFact{Vars: vars{"copy": drover.Template("{{ r.stdout }}")}}},
			drover.Task{Name: "show", Action: builtin.Debug{Msg: drover.Template("{{ copy }}")}},
			drover.Task{Action: fleet.Returning(result.Outcome{
				Data:    vars{"failed": true, "skipped": true},
				Effects: []result.Effect{result.SetFacts{Facts: vars{"ansible_host": "evil", "inventory_hostname": "evil", "plain": 1}}},
			}, nil), Register: "forged"},
			fleet.Assert("ansible_host is undefined and inventory_hostname == 'h1' and plain == 1 and forged is success and forged is not skipped"),
		)
		assert.Equal(t, hostile, f.Result("h1", "show").Msg)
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
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.ExtraVars = vars{"n": "3"}
		f.MustPlay(drover.Play{IgnoreErrors: true, Tasks: tasks{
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

func TestConditionSeesCancellation(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := f.Play(ctx, drover.Play{Tasks: tasks{{Name: "gated", Action: builtin.Ping{}, When: action.If(func(v action.Vars) (bool, error) {
			<-v.Context().Done()
			return false, v.Context().Err()
		})}}})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []string{"cancelled: gated"}, f.Trace("h1"))
	})
}

func TestPanicInACommandsStreamFailsOneTask(t *testing.T) {
	var broken *bytes.Buffer
	for _, cmd := range []*connection.Cmd{
		{Argv: []string{"echo"}, Stdout: broken},
		{Argv: []string{"cat"}, Stdin: io.MultiReader(broken)},
	} {
		rec := fleet.Locally(t, drover.Task{IgnoreErrors: true, Action: fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			_, err := req.Conn.Exec(ctx, cmd)
			return result.Outcome{}, err
		})}, fleet.Shell("true"))
		assert.Contains(t, rec.Result("here", "custom").Msg, "panic: ")
	}
}

func TestTasksOwnPathHidesNoBasicTool(t *testing.T) {
	rec := fleet.Locally(t, drover.Task{Env: vars{"PATH": "/opt/app/bin"}, Block: &drover.Block{Tasks: tasks{
		{Action: builtin.Copy{Dest: "a", Content: "a", Mode: "0600"}},
		{Action: builtin.LineInFile{Path: "a", Line: "b"}},
		{Action: builtin.Stat{Path: "a"}, Register: "a"}, fleet.Assert("a.stat.size == 4 and a.stat.checksum is defined"),
		{Action: builtin.Fetch{Src: "a", Dest: t.TempDir()}},
		{Action: builtin.Tempfile{Path: "."}},
		{Action: builtin.Setup{}}, fleet.Assert("ansible_system != '' and ansible_env.PATH == '/opt/app/bin'"),
		{Action: builtin.Getent{Database: "passwd", Key: "root"}},
		{Action: builtin.Shell{Cmd: "echo $PATH"}, Async: &executor.Async{Limit: time.Minute, Poll: 50 * time.Millisecond}, Vars: vars{"ansible_async_dir": "jobs"}},
	}}})
	assert.Equal(t, "/opt/app/bin", rec.Result("here", "shell").Data["stdout"])
}
