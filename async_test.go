package drover_test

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
	"github.com/drover/drover/inventory"
	"github.com/drover/drover/result"
)

func detached(command string, limit, poll time.Duration) drover.Task {
	return drover.Task{Name: "job", Action: builtin.Shell{Cmd: command}, Async: &executor.Async{Limit: limit, Poll: poll}, Register: "job"}
}

// jobStatus asks after the job that detached registered.
func jobStatus(mode builtin.JobMode) drover.Task {
	return drover.Task{Name: string(mode), Action: builtin.AsyncStatus{Mode: mode}, Args: vars{"jid": drover.Expr("job.ansible_job_id")}, Register: "st"}
}

func awaitJob() drover.Task {
	return with(jobStatus(builtin.JobStatus), func(t *drover.Task) {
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
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.host(1).Add(rule{Command: "backup", Delay: 150 * time.Minute, Stdout: "done\n"})
		f.must(detached("backup", 24*time.Hour, time.Hour), check("job.stdout_lines == ['done'] and job is changed and job is finished"))
		assert.Equal(t, []string{"TaskStart", "AsyncPoll", "AsyncPoll", "AsyncDone", "TaskResult"}, f.kinds()[:5])
		_, left := f.host(1).ReadFile(jobResult(t, f.Result("h1", "job")).ResultsFile)
		assert.False(t, left)
	})
}

func TestPollingSurvivesALostLink(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		time.AfterFunc(5*time.Second, func() { f.host(1).SetReachable(false) })
		time.AfterFunc(5*time.Minute+time.Second, func() { f.host(1).SetReachable(true) })
		f.must(detached("sleep", time.Hour, 10*time.Second))
		assert.Equal(t, 5*time.Minute+10*time.Second, f.elapsed())
		assert.Equal(t, []string{"sleep"}, f.host(1).Commands())

		time.AfterFunc(time.Second, func() { f.host(1).SetReachable(false) })
		_, err := f.try(detached("sleep", time.Hour, time.Minute))
		assert.ErrorIs(t, err, drover.ErrUnreachable, "a link that stays down leaves the outcome unknown")
	})
}

// untilKilled makes "work" run until it is killed, and returns when that was.
func (f *fleet) untilKilled() *time.Duration {
	killed := new(time.Duration)
	f.host(1).Add(rule{Command: "work", Run: func(ctx context.Context, _ drovertest.Call, _, _ io.Writer) int {
		<-ctx.Done()
		*killed = f.elapsed()
		return 0
	}})
	return killed
}

func TestPolledJobIsKilledAtItsLimitOrOnCancel(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		killed := f.untilKilled()
		_, err := f.try(detached("work", time.Minute, 25*time.Second))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Equal(t, time.Minute, *killed)
		res := f.Result("h1", "job")
		assert.Equal(t, "async task did not complete within the requested time - 60s", res.Msg)
		assert.Subset(t, res.Data["async_result"], vars{"started": true, "finished": false})

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = f.play(ctx, drover.Play{Tasks: tasks{detached("work", time.Hour, time.Minute)}})
		assert.Equal(t, time.Second, *killed)
		assert.Equal(t, []string{"cancelled: job"}, f.Trace("h1"))
	})
}

func TestActionThatCannotBeDetached(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		_, _ = f.try(drover.Task{Name: "job", Action: returning(result.Outcome{}, nil), Async: &executor.Async{Limit: time.Hour}})
		assert.Contains(t, f.Result("h1", "job").Msg, "does not support async")
		assert.Zero(t, f.host(1).Logins())
	})
}

func TestAsyncDirectory(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		file := func(task drover.Task) string {
			f.must(task)
			return jobResult(t, f.Result("h1", "job")).ResultsFile
		}
		task := detached("true", time.Hour, 0)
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
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			f.ExtraVars = vars{"ansible_async_dir": "/jobs"}
			_, _ = f.try(drover.Task{Name: "st", Action: builtin.AsyncStatus{JobID: "missing", Mode: mode}})
			res := f.Result("h1", "st")
			assert.Equal(t, result.Failed, res.Status)
			assert.Equal(t, "Could not find job file on remote: /jobs/missing", res.Msg)
			assert.Subset(t, res.Data, vars{"finished": true, "stdout_lines": []any{}, "stderr_lines": []any{}})
		})
	}
}

func TestJobIDIsNoPath(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		_, _ = f.try(drover.Task{Name: "st", Action: builtin.AsyncStatus{JobID: "../.ssh/id_rsa", Mode: builtin.JobCleanup}})
		assert.Contains(t, f.Result("h1", "st").Msg, "no path separator")
	})
}

// runOn runs a play on one host, in real time.
func runOn(t *testing.T, host inventory.Host, play drover.Play) (*drovertest.Recorder, error) {
	var rec drovertest.Recorder
	play.Hosts = "all"
	runner := drover.Runner{Callbacks: []result.Handler{&rec}}
	_, err := runner.Run(t.Context(), inventory.Inventory{Hosts: []inventory.Host{host}}, play)
	return &rec, err
}
