package executor_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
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
)

func TestVerdictsOverrideTheAction(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		rcIs := func(rc int) action.Condition {
			return action.OnResult(func(r builtin.CommandResult) bool { return r.RC == rc })
		}
		_, _ = f.Try(
			fleet.With(fleet.Shell("false"), func(t *drover.Task) { t.FailedWhen, t.ChangedWhen = rcIs(2), rcIs(0) }),
			fleet.With(fleet.Shell("sleep"), func(t *drover.Task) { t.When = action.If(func(action.Vars) (bool, error) { return false, nil }) }),
			fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.FailedWhen = rcIs(0) }),
		)
		assert.Equal(t, []string{"ok: false", "skipped: sleep", "failed: true"}, f.Trace("h1"))
	})
}

func TestFailedAndSkippedActionsKeepTheirData(t *testing.T) {
	type data struct{ FreeBytes int }
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(
			drover.Task{Name: "fails", Action: fleet.Returning(result.Outcome{Data: data{3}}, errors.New("too small")), Register: "a", IgnoreErrors: true},
			drover.Task{Name: "skips", Action: fleet.Returning(result.Outcome{Data: data{4}, Skipped: true}, nil), Register: "b"},
			fleet.Assert("a is failed and a.free_bytes == 3 and a.msg == 'too small' and b is skipped and b.free_bytes == 4"),
		)
		got, err := result.Decode[data](f.Result("h1", "fails").Report)
		require.NoError(t, err)
		assert.Equal(t, data{3}, got)
		free, err := result.Get[int](f.Result("h1", "skips").Report, "free_bytes")
		require.NoError(t, err)
		assert.Equal(t, 4, free)
	})
}

func never[R any]() action.Condition { return action.OnResult(func(R) bool { return false }) }

func TestOnResultRefusesAnotherActionsType(t *testing.T) {
	for i, verdict := range []action.Condition{
		never[builtin.StatResult](), never[builtin.URIResult](), never[builtin.AptResult](), never[*builtin.EditResult](),
		never[builtin.JobResult](), never[struct{ Healthy bool }](),
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			_, err := f.Try(fleet.With(fleet.Shell("false"), func(t *drover.Task) { t.FailedWhen = verdict }))
			require.ErrorIs(t, err, drover.ErrFailed, i)
			assert.Contains(t, f.Result("h1", "false").Msg, "A 'failed_when' expression failed", i)
		})
	}
}

func TestRefusedBecomeIsNeitherJudgedNorRetried(t *testing.T) {
	dir := t.TempDir()
	sudo := filepath.Join(dir, "sudo")
	require.NoError(t, os.WriteFile(sudo, []byte("#!/bin/sh\necho >>\"$0.tries\"; echo 'sudo: a password is required' >&2; exit 1\n"), 0o700))
	list := tasks{
		fleet.Shell("true"), {Action: builtin.Shell{Cmd: "true"}, Async: &executor.Async{Limit: time.Minute, Poll: time.Second}},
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
	rec := fleet.Locally(t, drover.Task{Block: &drover.Block{Tasks: list}, Become: &connection.Become{Exe: sudo}, IgnoreErrors: true})
	for _, res := range drovertest.Events[*result.TaskResult](rec) {
		assert.Equal(t, result.Failed, res.Status, res.Task.Name)
		assert.Contains(t, res.Msg, "Missing sudo password", res.Task.Name)
	}
	tries, err := os.ReadFile(sudo + ".tries")
	require.NoError(t, err)
	assert.Len(t, tries, len(list))
}

func TestHostWithNoDialerIsNotJudged(t *testing.T) {
	_, err := fleet.RunHere(t, drover.Runner{}, drover.Task{Action: builtin.Ping{}, DelegateTo: "elsewhere", FailedWhen: action.Bool(false)})
	assert.ErrorIs(t, err, drover.ErrFailed)
}

func TestAuthorsMistakesAreNotJudged(t *testing.T) {
	sources := fstest.MapFS{"undefined.j2": {Data: []byte("{{ nope }}")}}
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		for _, a := range []action.ActionPlugin{
			builtin.Template{FS: sources, Src: "undefined.j2", Dest: "/a"}, builtin.Template{FS: sources, Src: "absent", Dest: "/a"},
			builtin.Copy{FS: sources, Src: "absent", Dest: "/a"}, builtin.Assemble{FS: sources, Src: "absent", Dest: "/a"},
			builtin.Unarchive{FS: sources, Src: "absent", Dest: "/"}, builtin.Script{FS: sources, Cmd: "absent"},
			builtin.Assert{That: drover.Expr("nope")},
		} {
			_, err := f.Try(drover.Task{Action: a, FailedWhen: action.Bool(false)})
			assert.ErrorIs(t, err, drover.ErrFailed, "%+v", a)
		}
	})
}
