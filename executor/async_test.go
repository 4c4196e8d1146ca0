package executor_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

// jobStatus asks after the job that detached registered.
func jobStatus(mode builtin.JobMode) drover.Task {
	return drover.Task{Name: string(mode), Action: builtin.AsyncStatus{Mode: mode}, Args: vars{"jid": drover.Expr("job.ansible_job_id")}, Register: "st"}
}

func awaitJob() drover.Task {
	return fleet.With(jobStatus(builtin.JobStatus), func(t *drover.Task) {
		t.IgnoreErrors = true
		t.Retry = &executor.Retry{Until: drover.Expr("st is finished"), Retries: 600, Delay: 100 * time.Millisecond}
	})
}

func jobResult(t *testing.T, res *result.TaskResult) builtin.JobResult {
	t.Helper()
	require.NotNil(t, res)
	job, err := result.Decode[builtin.JobResult](res.Report)
	require.NoError(t, err)
	return job
}

func TestPolledJob(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(rule{Command: "backup", Delay: 150 * time.Minute, Stdout: "done\n"})
		f.Must(fleet.Detached("backup", 24*time.Hour, time.Hour), fleet.Assert("job.stdout_lines == ['done'] and job is changed and job is finished"))
		assert.Equal(t, []string{"TaskStart", "AsyncPoll", "AsyncPoll", "AsyncDone", "TaskResult"}, f.Kinds()[:5])
		_, left := f.Host(1).ReadFile(jobResult(t, f.Result("h1", "job")).ResultsFile)
		assert.False(t, left)
	})
}

func TestPollingSurvivesALostLink(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		time.AfterFunc(5*time.Second, func() { f.Host(1).SetReachable(false) })
		time.AfterFunc(5*time.Minute+time.Second, func() { f.Host(1).SetReachable(true) })
		f.Must(fleet.Detached("sleep", time.Hour, 10*time.Second))
		assert.Equal(t, 5*time.Minute+10*time.Second, f.Elapsed())
		assert.Equal(t, []string{"sleep"}, f.Host(1).Commands())

		time.AfterFunc(time.Second, func() { f.Host(1).SetReachable(false) })
		_, err := f.Try(fleet.Detached("sleep", time.Hour, time.Minute))
		assert.ErrorIs(t, err, drover.ErrUnreachable, "a link that stays down leaves the outcome unknown")
	})
}

// untilKilled makes "work" run until it is killed, and returns when that was.
func untilKilled(f *fleet.Fleet) *time.Duration {
	killed := new(time.Duration)
	f.Host(1).Add(rule{Command: "work", Run: func(ctx context.Context, _ drovertest.Call, _, _ io.Writer) int {
		<-ctx.Done()
		*killed = f.Elapsed()
		return 0
	}})
	return killed
}

func TestPolledJobIsKilledAtItsLimitOrOnCancel(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		killed := untilKilled(f)
		_, err := f.Try(fleet.Detached("work", time.Minute, 25*time.Second))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Equal(t, time.Minute, *killed)
		res := f.Result("h1", "job")
		assert.Equal(t, "async task did not complete within the requested time - 60s", res.Msg)
		assert.Subset(t, res.Data["async_result"], vars{"started": true, "finished": false})

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = f.Play(ctx, drover.Play{Tasks: tasks{fleet.Detached("work", time.Hour, time.Minute)}})
		assert.Equal(t, time.Second, *killed)
		assert.Equal(t, []string{"cancelled: job"}, f.Trace("h1"))
	})
}

func TestActionThatCannotBeDetached(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, _ = f.Try(drover.Task{Name: "job", Action: fleet.Returning(result.Outcome{}, nil), Async: &executor.Async{Limit: time.Hour}})
		assert.Contains(t, f.Result("h1", "job").Msg, "does not support async")
		assert.Zero(t, f.Host(1).Logins())
	})
}

func TestAsyncDirectory(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		file := func(task drover.Task) string {
			f.Must(task)
			return jobResult(t, f.Result("h1", "job")).ResultsFile
		}
		task := fleet.Detached("true", time.Hour, 0)
		assert.Contains(t, file(task), "/.ansible_async/")
		task.Vars = vars{"ansible_async_dir": "/new"}
		assert.True(t, strings.HasPrefix(file(task), "/new/"))
		task.Env = vars{"ANSIBLE_ASYNC_DIR": "/old"}
		assert.True(t, strings.HasPrefix(file(task), "/old/"))
		assert.Contains(t, drovertest.Events[*result.Warning](f.Recorder)[0].Msg, "deprecated")
	})
}

func TestStatusOfAMissingJob(t *testing.T) {
	for _, mode := range []builtin.JobMode{builtin.JobStatus, builtin.JobCleanup} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			f.ExtraVars = vars{"ansible_async_dir": "/jobs"}
			_, _ = f.Try(drover.Task{Name: "st", Action: builtin.AsyncStatus{JobID: "missing", Mode: mode}})
			res := f.Result("h1", "st")
			assert.Equal(t, result.Failed, res.Status)
			assert.Equal(t, "Could not find job file on remote: /jobs/missing", res.Msg)
			assert.Subset(t, res.Data, vars{"finished": true, "stdout_lines": []any{}, "stderr_lines": []any{}})
		})
	}
}

func TestJobIDIsNoPath(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, _ = f.Try(drover.Task{Name: "st", Action: builtin.AsyncStatus{JobID: "../.ssh/id_rsa", Mode: builtin.JobCleanup}})
		assert.Contains(t, f.Result("h1", "st").Msg, "no path separator")
	})
}

func TestCheckModeSkipsAPolledJobQuietly(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Check = true
		f.Must(fleet.With(fleet.Detached("true", time.Hour, time.Second), func(t *drover.Task) { t.FailedWhen = never[builtin.CommandResult]() }))
		assert.Empty(t, f.Host(1).Commands())
	})
}

func TestJSONJobFailsWithItsExitStatus(t *testing.T) {
	for _, printed := range []string{`{"answer": 42}`, `{"failed": false, "rc": 0}`, `{"failed": true}`, `no JSON`} {
		rec, err := fleet.RunHere(t, drover.Runner{}, polled(jsonJob{Script: "echo '" + printed + "'; exit 3"}))
		require.ErrorIs(t, err, drover.ErrFailed, printed)
		assert.Equal(t, 3, rec.Result("h1", "job").Data["rc"], printed)
	}
}

func TestAsyncInCheckModeTouchesNothing(t *testing.T) {
	dir := t.TempDir()
	touch := builtin.Shell{Cmd: "touch made", Chdir: dir, Creates: "made"}
	launch := drover.Task{Action: touch, Register: "job", Async: &executor.Async{Limit: time.Minute}}
	play := drover.Play{Hosts: "all", Tasks: tasks{
		polled(touch), fleet.Assert("r is changed"),
		launch, jobStatus(builtin.JobStatus), fleet.Assert("st is finished and st is changed"), jobStatus(builtin.JobCleanup),
	}}
	_, err := (&drover.Runner{Check: true}).Run(t.Context(), fleet.ThisMachine(dir+"/jobs"), play)
	require.NoError(t, err)
	assert.NoDirExists(t, dir+"/jobs")
	assert.NoFileExists(t, dir+"/made")
}
