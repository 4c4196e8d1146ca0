package drover_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func TestWrapperOverrulesAResult(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			res := executor.Default{}.Execute(ctx, job)
			if name := job.Task.Register; name != "" {
				res.Status, res.Msg = result.Status(name), "overruled"
			}
			return res
		})
		as := func(status result.Status, task drover.Task) drover.Task {
			task.Register, task.IgnoreErrors, task.Notify = string(status), true, []string{string(status)}
			return task
		}
		f.mustPlay(drover.Play{
			Tasks: tasks{
				as(result.Failed, sh("true")), as(result.OK, sh("true")), as(result.Changed, failOn("h1")),
				check("failed is failed and failed.msg == 'overruled' and failed.rc == 0"),
				check("ok is not changed and changed is changed and changed is not failed"),
			},
			Handlers: tasks{note("failed"), note("ok"), note("changed")},
		})
		assert.Equal(t, []string{"failed: true", "ok: true", "changed: risky", "ok: check", "ok: check", "ok: changed"}, f.Trace("h1"))
	})
}

func TestActionThatEndsItsGoroutineFails(t *testing.T) {
	exits := do(func(context.Context, *action.Request) (result.Outcome, error) {
		runtime.Goexit()
		return result.Outcome{}, nil
	})
	for _, loop := range []*executor.Loop{nil, {Items: []int{1, 2, 3}, Parallel: 2}} {
		withFleet(t, 2, func(t *testing.T, f *fleet) {
			recap, err := f.try(drover.Task{Action: exits, Loop: loop})
			require.ErrorIs(t, err, drover.ErrFailed)
			assert.Equal(t, []string{"h1", "h2"}, recap.Failed)
		})
	}
}

func TestLabelThatPanicsStopsNoItem(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.must(with(sh("sleep"), func(task *drover.Task) {
			task.Loop = &executor.Loop{Items: []int{1, 2, 3}, Parallel: 2, Label: action.Compute(func(action.Vars) (any, error) { panic("oops") })}
		}))
		assert.Len(t, drovertest.Events[*result.ItemResult](f.Recorder), 3)
		assert.Contains(t, drovertest.Events[*result.Warning](f.Recorder)[0].Msg, "panic: oops")
	})
}

func TestConditionSeesCancellation(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := f.play(ctx, drover.Play{Tasks: tasks{{Name: "gated", Action: builtin.Ping{}, When: action.If(func(v action.Vars) (bool, error) {
			<-v.Context().Done()
			return false, v.Context().Err()
		})}}})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []string{"cancelled: gated"}, f.Trace("h1"))
	})
}

// locally runs tasks in a real shell, and returns the events.
func locally(t *testing.T, list ...drover.Task) *drovertest.Recorder {
	rec := new(drovertest.Recorder)
	inv := inventory.Inventory{Hosts: []inventory.Host{{Name: "here", Dialer: local.Dialer{Dir: t.TempDir()}}}}
	_, err := (&drover.Runner{Callbacks: []result.Handler{rec}}).Run(t.Context(), inv, drover.Play{Hosts: "all", Tasks: list})
	require.NoError(t, err, "%s", failures(rec))
	return rec
}

func TestPanicInACommandsStreamFailsOneTask(t *testing.T) {
	var broken *bytes.Buffer
	for _, cmd := range []*connection.Cmd{
		{Argv: []string{"echo"}, Stdout: broken},
		{Argv: []string{"cat"}, Stdin: io.MultiReader(broken)},
	} {
		rec := locally(t, drover.Task{IgnoreErrors: true, Action: do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			_, err := req.Conn.Exec(ctx, cmd)
			return result.Outcome{}, err
		})}, sh("true"))
		assert.Contains(t, rec.Result("here", "custom").Msg, "panic: ")
	}
}

func TestArgvFromGoIsLiteral(t *testing.T) {
	argv := []string{"echo", "pa$WORD"}
	for want, task := range map[string]drover.Task{
		"pa$WORD": {Action: builtin.Command{Argv: argv}, Env: vars{"WORD": "unused"}},
		"paasked": {Action: builtin.Command{Argv: argv, ExpandArgumentVars: new(true)}, Env: vars{"WORD": "asked"}},
		"panamed": {Action: builtin.Command{}, Args: vars{"argv": argv}, Env: vars{"WORD": "named"}},
		"paline":  {Action: builtin.Command{Cmd: "echo pa$WORD"}, Env: vars{"WORD": "line"}},
	} {
		assert.Equal(t, want, locally(t, task).Result("here", "command").Data["stdout"])
	}
}

func TestRefusedBecomeIsNeitherJudgedNorRetried(t *testing.T) {
	dir := t.TempDir()
	sudo := filepath.Join(dir, "sudo")
	require.NoError(t, os.WriteFile(sudo, []byte("#!/bin/sh\necho >>\"$0.tries\"; echo 'sudo: a password is required' >&2; exit 1\n"), 0o700))
	list := tasks{
		sh("true"), {Action: builtin.Shell{Cmd: "true"}, Async: &executor.Async{Limit: time.Minute, Poll: time.Second}},
		{Action: builtin.Command{Cmd: "true", Creates: "absent"}}, {Action: builtin.Raw{Cmd: "true"}}, {Action: builtin.Ping{}},
		{Action: builtin.AsyncStatus{JobID: "j"}}, {Action: builtin.AsyncStatus{JobID: "j", Mode: builtin.JobCleanup}},
		{Action: builtin.Stat{Path: "a"}}, {Action: builtin.Slurp{Src: "a"}}, {Action: builtin.Copy{Dest: "a", Content: "a"}},
		{Action: builtin.File{Path: "a", State: builtin.Absent}}, {Action: builtin.LineInFile{Path: "a", Line: "a"}},
		{Action: builtin.Fetch{Src: "a", Dest: dir, FailOnMissing: new(false)}}, {Action: builtin.Find{Paths: []string{"."}}},
		{Action: builtin.Setup{}}, {Action: builtin.Getent{Database: "passwd"}}, {Action: builtin.WaitFor{Path: "a"}},
	}
	for i := range list {
		list[i].FailedWhen, list[i].Retry = action.Bool(false), &executor.Retry{Until: action.Bool(false)}
	}
	rec := locally(t, drover.Task{Block: &drover.Block{Tasks: list}, Become: &connection.Become{Exe: sudo}, IgnoreErrors: true})
	for _, res := range drovertest.Events[*result.TaskResult](rec) {
		assert.Equal(t, result.Failed, res.Status, res.Task.Name)
		assert.Contains(t, res.Msg, "Missing sudo password", res.Task.Name)
	}
	tries, err := os.ReadFile(sudo + ".tries")
	require.NoError(t, err)
	assert.Len(t, tries, len(list))
}

func TestHostWithNoDialerIsNotJudged(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		_, err := f.try(drover.Task{Action: builtin.Ping{}, DelegateTo: "elsewhere", FailedWhen: action.Bool(false)})
		assert.ErrorIs(t, err, drover.ErrFailed)
	})
}

func TestTasksOwnPathHidesNoBasicTool(t *testing.T) {
	rec := locally(t, drover.Task{Env: vars{"PATH": "/opt/app/bin"}, Block: &drover.Block{Tasks: tasks{
		{Action: builtin.Copy{Dest: "a", Content: "a", Mode: "0600"}},
		{Action: builtin.LineInFile{Path: "a", Line: "b"}},
		{Action: builtin.Stat{Path: "a"}, Register: "a"}, check("a.stat.size == 4 and a.stat.checksum is defined"),
		{Action: builtin.Fetch{Src: "a", Dest: t.TempDir()}},
		{Action: builtin.Tempfile{Path: "."}},
		{Action: builtin.Setup{}}, check("ansible_system != '' and ansible_env.PATH == '/opt/app/bin'"),
		{Action: builtin.Getent{Database: "passwd", Key: "root"}},
		{Action: builtin.Shell{Cmd: "echo $PATH"}, Async: &executor.Async{Limit: time.Minute, Poll: 50 * time.Millisecond}, Vars: vars{"ansible_async_dir": "jobs"}},
	}}})
	assert.Equal(t, "/opt/app/bin", rec.Result("here", "shell").Data["stdout"])
}

func TestAuthorsMistakesAreNotJudged(t *testing.T) {
	sources := fstest.MapFS{"undefined.j2": {Data: []byte("{{ nope }}")}}
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		for _, a := range []action.ActionPlugin{
			builtin.Template{FS: sources, Src: "undefined.j2", Dest: "/a"}, builtin.Template{FS: sources, Src: "absent", Dest: "/a"},
			builtin.Copy{FS: sources, Src: "absent", Dest: "/a"}, builtin.Assemble{FS: sources, Src: "absent", Dest: "/a"},
			builtin.Unarchive{FS: sources, Src: "absent", Dest: "/"}, builtin.Script{FS: sources, Cmd: "absent"},
			builtin.Assert{That: drover.Expr("nope")},
		} {
			_, err := f.try(drover.Task{Action: a, FailedWhen: action.Bool(false)})
			assert.ErrorIs(t, err, drover.ErrFailed, "%+v", a)
		}
	})
}
