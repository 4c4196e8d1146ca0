package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func TestWrapperOverrulesAResult(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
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
		f.MustPlay(drover.Play{
			Tasks: tasks{
				as(result.Failed, fleet.Shell("true")), as(result.OK, fleet.Shell("true")), as(result.Changed, fleet.FailOn("h1")),
				fleet.Assert("failed is failed and failed.msg == 'overruled' and failed.rc == 0"),
				fleet.Assert("ok is not changed and changed is changed and changed is not failed"),
			},
			Handlers: tasks{fleet.Note("failed"), fleet.Note("ok"), fleet.Note("changed")},
		})
		assert.Equal(t, []string{"failed: true", "ok: true", "changed: risky", "ok: check", "ok: check", "ok: changed"}, f.Trace("h1"))
	})
}

func TestOwnExecutor(t *testing.T) {
	fleet.Test(t, 4, func(t *testing.T, f *fleet.Fleet) {
		f.Executor = executor.Func(func(ctx context.Context, job *executor.Job) *result.TaskResult {
			switch {
			case job.Info.Name != "gated":
				return executor.Default{}.Execute(ctx, job)
			case job.Host == "h2":
				return nil
			case job.Host == "h3":
				panic("boom")
			case job.Host == "h4":
				return &result.TaskResult{}
			}
			return &result.TaskResult{Report: result.Report{Status: result.Changed}}
		})
		gated := drover.Task{Name: "gated", Action: builtin.Fail{}, Register: "r", Notify: []string{"handler"}}
		recap, _ := f.Play(t.Context(), drover.Play{Tasks: tasks{gated, fleet.Assert("r is changed")}, Handlers: tasks{fleet.Note("handler")}})
		assert.Equal(t, []string{"changed: gated", "ok: check", "ok: handler"}, f.Trace("h1"))
		assert.Equal(t, []string{"h2", "h3", "h4"}, recap.Failed)
		assert.Contains(t, f.Result("h2", "gated").Msg, "returned no result")
		assert.Contains(t, f.Result("h3", "gated").Msg, "boom")
		assert.Contains(t, f.Result("h4", "gated").Msg, "unknown status")
	})
}
