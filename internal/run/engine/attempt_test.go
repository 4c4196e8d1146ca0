package engine_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

func retried(retry executor.Retry, tasks ...drover.Task) drover.Task {
	return drover.Task{Name: "join", Retry: &retry, Block: &drover.Block{Tasks: tasks}}
}

func TestABlockIsRepeatedOnTheHostsThatFailIt(t *testing.T) {
	for _, schedule := range []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.Rolling{}} {
		fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
			f.Host(1).Add(drovertest.Rule{Command: "probe", Code: 1, Times: 2}, drovertest.Rule{Command: "probe"})
			f.Host(2).Add(drovertest.Rule{Command: "probe"})
			block := retried(executor.Retry{Delay: time.Second}, fleet.Shell("true"), fleet.Shell("probe"))
			block.Block.Rescue = []drover.Task{fleet.Note("rescue")}
			block.Block.Always = []drover.Task{fleet.Note("always")}
			f.MustPlay(drover.Play{Strategy: schedule, Tasks: []drover.Task{block}})
			failing := []string{"changed: true", "failed: probe", "ok: join"}
			passing := []string{"changed: true", "changed: probe", "ok: always"}
			assert.Equal(t, append(append(failing, failing...), passing...), f.Trace("h1"))
			assert.Equal(t, passing, f.Trace("h2"))
			assert.Equal(t, 2*time.Second, f.Elapsed())
			assert.Len(t, drovertest.Events[*result.Retry](f.Recorder), 2)
			keys := map[string]bool{}
			for _, e := range drovertest.Events[*result.TaskResult](f.Recorder) {
				assert.False(t, keys[e.Host+e.Task.Key], e.Task.Key)
				keys[e.Host+e.Task.Key] = true
			}
		})
	}
}

func TestABlockFailsAfterItsLastAttempt(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		block := retried(executor.Retry{Retries: 2}, fleet.Shell("false"))
		// An executor that knows only its own tasks must not be able to pass the block.
		f.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			if job.Info.Name == "join" {
				return &result.TaskResult{Report: result.Report{Status: result.OK}}
			}
			return executor.Default{}.Execute(ctx, job)
		})
		recap, err := f.Try(block)
		assert.Equal(t, result.Counts{Failed: 1, Rescued: 3}, recap.Hosts["h1"])
		assert.Contains(t, f.Result("h1", "join").Msg, "attempt 3 of 3 failed: h1: false: ")
		failure, ok := errors.AsType[*result.Error](err)
		require.True(t, ok)
		assert.Equal(t, "false", failure.Task.Name)

		block.Block.Rescue = []drover.Task{fleet.Assert("ansible_failed_task.name == 'false' and ansible_failed_result.rc == 1")}
		f.Must(block)
	})
}

func TestABlockIsRepeatedUntilItsConditionHolds(t *testing.T) {
	lag := drover.Task{Action: builtin.Command{Cmd: "lag"}, Register: "lag"}
	until := executor.Retry{Until: drover.Expr("lag.stdout == '0'"), Retries: 2, Delay: time.Second}
	include := drover.Task{Retry: &until, Include: func(action.Vars) (executor.Included, error) {
		return executor.Included{Name: "join", Tasks: []drover.Task{lag}}, nil
	}}
	for _, task := range []drover.Task{retried(until, lag), include} {
		fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
			f.Host(1).Add(drovertest.Rule{Command: "lag", Stdout: "5", Times: 1}, drovertest.Rule{Command: "lag", Stdout: "0"})
			f.Host(2).Add(drovertest.Rule{Command: "lag", Stdout: "5"})
			recap, _ := f.Try(task)
			assert.Equal(t, []string{"h2"}, recap.Failed)
			assert.Len(t, f.Host(1).Commands(), 2)
			assert.Len(t, f.Host(2).Commands(), 3)

			task.IgnoreErrors = task.Block != nil
			_, err := f.Try(task)
			assert.Equal(t, task.IgnoreErrors, err == nil)

			f.Check = true
			f.Must(task)
			assert.Zero(t, f.Elapsed())

			f.Check = false
			task.When = action.Bool(false)
			f.Must(task)
			assert.Zero(t, f.Elapsed())
		})
	}
}

func TestABlockIsNotRepeatedOnALostHostOrAfterCancellation(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		recap, _ := cancelledAfter(t, f, time.Second, retried(executor.Retry{Delay: time.Hour}, fleet.Shell("false")))
		assert.Equal(t, []string{"h1"}, recap.Unfinished)
		assert.Equal(t, time.Second, f.Elapsed())

		f.Host(1).SetReachable(false)
		_, _ = f.Try(retried(executor.Retry{}, fleet.Shell("true")))
		assert.Equal(t, []string{"unreachable: true"}, f.Trace("h1"))
	})
}

func TestATaskThatFailsForAllHasAllRepeatTheBlock(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(drovertest.Rule{Command: "elect", Code: 1, Times: 1}, drovertest.Rule{Command: "elect"})
		elect := fleet.Shell("elect")
		elect.RunOnce = true
		f.Must(retried(executor.Retry{}, fleet.Shell("true"), elect))
		assert.Equal(t, []string{"true", "true"}, f.Host(2).Commands())
	})
}

func TestRetryDoesNotExtendABlocksIgnoreErrors(t *testing.T) {
	const site = `
- hosts: all
  gather_facts: false
  tasks:
    - {block: [{command: "true"}], until: false, retries: 1, ignore_errors: true}
    - {block: [{command: "false", ignore_errors: false}], retries: 1, ignore_errors: true}
    - command: sleep
`
	plays, err := (&playbook.Loader{FS: fstest.MapFS{"site.yml": {Data: []byte(site)}}}).Load(t.Context(), "site.yml")
	require.NoError(t, err)
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		_, err := f.Play(t.Context(), plays...)
		require.ErrorIs(t, err, drover.ErrFailed)
		assert.Equal(t, []string{"true", "true", "false", "false"}, f.Host(1).Commands())
	})
}
