package executor_test

import (
	"context"
	"io"
	"path/filepath"
	"strings"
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
)

func TestOutputThatIsReadIsWhole(t *testing.T) {
	long := strings.Repeat("x", 17<<20) + "END"
	whole := action.OnResult(func(r builtin.CommandResult) bool { return r.Stdout == long })
	cut := action.OnResult(func(r builtin.CommandResult) bool { return r.Stdout != long })
	dump := func(change func(*drover.Task)) drover.Task { return fleet.With(fleet.Shell("dump"), change) }
	for name, list := range map[string]tasks{
		"register":     {dump(func(t *drover.Task) { t.Register = "r" }), fleet.Assert("r.stdout.endswith('END')")},
		"failed_when":  {dump(func(t *drover.Task) { t.FailedWhen = cut })},
		"changed_when": {dump(func(t *drover.Task) { t.ChangedWhen = whole })},
		"until":        {dump(func(t *drover.Task) { t.Retry = &executor.Retry{Until: whole} })},
		"break_when": {dump(func(t *drover.Task) {
			t.Loop = &executor.Loop{Items: []int{1, 2}, BreakWhen: whole}
			t.When = drover.Expr("item == 1 or not_reached")
		})},
		"async": {dump(func(t *drover.Task) {
			t.Async = &executor.Async{Limit: time.Minute, Poll: time.Second}
			t.FailedWhen = cut
		})},
		"rescue": {{Block: &drover.Block{
			Tasks:  tasks{dump(func(t *drover.Task) { t.FailedWhen = action.Bool(true) })},
			Rescue: tasks{fleet.Assert("ansible_failed_result.stdout.endswith('END')")},
		}}},
		"custom action": {{Name: "dump", Action: fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			out, err := builtin.Shell{Cmd: "dump"}.Run(ctx, req)
			stdout, _ := result.Get[string](result.Report{Data: vars{"out": out.Data}}, "out", "stdout")
			return result.Outcome{Changed: stdout == long}, err
		})}},
	} {
		t.Run(name, func(t *testing.T) {
			fleet.Test(t, 0, func(t *testing.T, f *fleet.Fleet) {
				f.Hosts = append(f.Hosts, drovertest.NewHost(t, "h1", rule{Command: "dump", Stdout: long}))
				_, err := f.Try(list...)
				require.NoError(t, err)
				assert.True(t, f.Result("h1", "dump").Changed)
			})
		})
	}
}

func TestEndlessOutputFailsTheTaskThatReadsIt(t *testing.T) {
	rec, err := fleet.RunHere(t, drover.Runner{}, drover.Task{
		Name: "endless", Action: builtin.Shell{Cmd: "cat /dev/zero"}, Register: "r", FailedWhen: action.Bool(false),
	})
	require.ErrorIs(t, err, drover.ErrFailed)
	assert.Contains(t, rec.Result("h1", "endless").Msg, "stdout is longer than the limit of 256 MiB")
}

func TestOutputThatOnlyEventsShow(t *testing.T) {
	rec, err := fleet.RunHere(t, drover.Runner{}, fleet.Shell("seq 300000"), fleet.Shell("seq 2600000"))
	require.NoError(t, err)

	within := rec.Result("h1", "seq 300000")
	assert.NotContains(t, within.Data, "stdout_lines")
	whole, err := result.Decode[builtin.CommandResult](within.Report)
	require.NoError(t, err)
	assert.Equal(t, 300000, len(whole.StdoutLines))
	assert.False(t, whole.StdoutTruncated)

	excerpt, err := result.Decode[builtin.CommandResult](rec.Result("h1", "seq 2600000").Report)
	require.NoError(t, err)
	assert.True(t, excerpt.StdoutTruncated)
	assert.Less(t, len(excerpt.Stdout), 2<<20)
	assert.Equal(t, "1", excerpt.StdoutLines[0])
	assert.Equal(t, "2600000", excerpt.StdoutLines[len(excerpt.StdoutLines)-1])
}

func TestAJobFileWhoseOutputWasCutIsRefused(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(fleet.Detached("true", time.Minute, 0), awaitJob())
		path, err := result.Get[string](drovertest.Events[*result.TaskResult](f.Recorder)[0].Report, "results_file")
		require.NoError(t, err)
		content, _ := f.Host(1).ReadFile(path)
		// Version 1 files need not say what excess leads to.
		cut := strings.NewReplacer(
			`"max_output":268435456,"excess":"fail"`, `"max_output":16777216`,
			`"stdout_hex":"`, `"stdout_hex":"`+strings.Repeat("78", 16<<20+1)).Replace(content)
		f.Host(1).WriteFile(path, cut, 0o600)

		_, err = f.Try(drover.Task{Name: "status", Action: builtin.AsyncStatus{JobID: filepath.Base(path)}, FailedWhen: action.Bool(false)})
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, f.Result("h1", "status").Msg, "longer than the limit of 16 MiB")
	})
}

// jsonJob is a custom action whose job is a script that prints its result.
type jsonJob struct {
	builtin.Ping
	Script string
}

func (j jsonJob) Detach(context.Context, *action.Request) (*action.Detached, error) {
	return &action.Detached{Cmd: connection.Cmd{Argv: []string{"sh", "-c", j.Script}}, JSON: true}, nil
}

func polled(a action.ActionPlugin) drover.Task {
	return drover.Task{Name: "job", Action: a, Register: "r", Async: &executor.Async{Limit: time.Minute, Poll: 20 * time.Millisecond}}
}

func TestMaxOutputDoesNotCutAJobsJSON(t *testing.T) {
	rec, err := fleet.RunHere(t, drover.Runner{MaxOutput: 4}, polled(jsonJob{Script: `echo '{"answer": 42}'`}), fleet.Assert("r.answer == 42"))
	require.NoError(t, err, "%s", fleet.Failures(rec))
}

// BenchmarkUnreadOutput shows, in B/op, all that 17 MB of unregistered output allocates.
func BenchmarkUnreadOutput(b *testing.B) {
	runner := drover.Runner{Callbacks: []result.Handler{&report.Console{Out: io.Discard}}}
	play := drover.Play{Hosts: "all", Tasks: tasks{fleet.Shell("seq 2300000")}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := runner.Run(b.Context(), fleet.ThisMachine(b.TempDir()), play)
		require.NoError(b, err)
	}
}

func TestOutputPastTheCapIsStreamedButNotKept(t *testing.T) {
	var rec drovertest.Recorder
	runner := drover.Runner{MaxOutput: 10, Callbacks: []result.Handler{&rec}}
	task := drover.Task{Name: "flood", Action: builtin.Shell{Cmd: "yes | head -c 1000000"}}
	_, err := runner.Run(t.Context(), fleet.ThisMachine(t.TempDir()), drover.Play{Hosts: "all", Tasks: tasks{task}})
	require.NoError(t, err)
	got, err := result.Decode[builtin.CommandResult](rec.Result("h1", "flood").Report)
	require.NoError(t, err)
	assert.Equal(t, "y\ny\ny\ny\ny", got.Stdout)
	assert.True(t, got.StdoutTruncated)
	streamed := 0
	for _, e := range drovertest.Events[*result.Output](&rec) {
		streamed += len(e.Data) + e.Dropped
	}
	assert.Equal(t, 1000000, streamed)
}

func TestDroppedOutputIsReported(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Queue.Size = 2
		f.Callbacks = []result.Handler{result.On(func(context.Context, result.Event) error { time.Sleep(time.Second); return nil })}
		f.Must(drover.Task{Name: "chatty", Action: fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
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
