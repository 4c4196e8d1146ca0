package executor_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

func itemLines(f *fleet.Fleet) (lines []string) {
	for _, e := range drovertest.Events[*result.ItemResult](f.Recorder) {
		lines = append(lines, string(e.Status)+": "+e.Label)
	}
	return lines
}

// each is a task that runs its items as commands.
func each(loop executor.Loop) drover.Task {
	return drover.Task{Name: "each", Action: builtin.Shell{}, Args: vars{"cmd": drover.Expr("item")}, Loop: &loop, Register: "r"}
}

func TestLoopEventsComeInOrder(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Diff = true
		f.MustPlay(drover.Play{Handlers: tasks{fleet.Note("h")}, Tasks: tasks{{
			Action: fleet.Returning(result.Outcome{Changed: true, Diffs: []result.Diff{{After: "x"}}}, nil),
			Loop:   &executor.Loop{Items: []int{1, 2}, Pause: time.Minute}, Notify: []string{"h"},
		}}})
		assert.Equal(t, []string{
			"TaskStart", "FileDiff", "ItemResult", "FileDiff", "ItemResult", "Notified", "TaskResult", "TaskStart", "TaskResult",
		}, f.Kinds())
		assert.Equal(t, f.Began, drovertest.Events[*result.ItemResult](f.Recorder)[0].Time)
		assert.Equal(t, time.Minute, f.Elapsed())
	})
}

func TestFailedItemsDoNotStopTheLoop(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Host(1).Add(rule{Command: "cut", Disconnect: true})
		_, err := f.Try(each(executor.Loop{Items: []string{"false", "true"}}))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Equal(t, []string{"failed: false", "changed: true"}, itemLines(f))

		_, err = f.Try(each(executor.Loop{Items: []string{"cut", "true"}}))
		assert.ErrorIs(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"failed: cut", "changed: true"}, itemLines(f))
	})
}

func TestLoopControl(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(drover.Task{Action: builtin.Ping{}, Register: "r", When: drover.Expr("n != 20"), Loop: &executor.Loop{
			Items: []int{10, 20, 30, 40}, Var: "n", IndexVar: "i", Extended: true,
			Label: drover.Template("{{ i }}/{{ ansible_loop.length }}"), BreakWhen: drover.Expr("n == 30"),
		}}, fleet.Assert("r.results | map(attribute='n') == [10, 20, 30]"))
		assert.Equal(t, []string{"ok: 0/4", "skipped: 1/4", "ok: 2/4"}, itemLines(f))
	})
}

func TestParallelLoopKeepsOrderAndBound(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(each(executor.Loop{Items: []string{"sleep", "true", "sleep", "sleep"}, Parallel: 3}),
			fleet.Assert("r.results | map(attribute='cmd') == ['sleep', 'true', 'sleep', 'sleep']"))
		assert.Equal(t, []string{"changed: sleep", "changed: true", "changed: sleep", "changed: sleep"}, itemLines(f))
		assert.Equal(t, time.Minute, f.Elapsed())

		var g fleet.Gauge
		f.Must(drover.Task{Action: g.Action(), Loop: &executor.Loop{Items: make([]int, 20), Parallel: 4}})
		assert.Equal(t, 4, g.Peak())
		assert.Equal(t, 5*time.Second, f.Elapsed())
	})
}

func TestCancelledLoopStartsNoMoreItems(t *testing.T) {
	for _, parallel := range []int{0, 2} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := f.Play(ctx, drover.Play{Tasks: tasks{each(executor.Loop{Items: []string{"sleep", "sleep", "sleep"}, Parallel: parallel})}})
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Len(t, f.Host(1).Commands(), max(parallel, 1))
			assert.Equal(t, []string{"cancelled: each"}, f.Trace("h1"))
		})
	}
}

func TestOnlyResultsThatCanBeReadAreKept(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		loop := each(executor.Loop{Items: []string{"true", "false", "true"}})
		kept := func(task drover.Task) any {
			_, _ = f.Try(task)
			return f.Result("h1", "each").Data["results"]
		}
		assert.Len(t, kept(loop), 3)
		loop.Register = ""
		assert.Len(t, kept(loop), 1)
		assert.Len(t, itemLines(f), 3)
		assert.Len(t, kept(drover.Task{Block: &drover.Block{Tasks: tasks{loop}, Rescue: tasks{fleet.Note("rescue")}}}), 3)
		assert.Nil(t, kept(fleet.With(fleet.Shell("true"), func(task *drover.Task) { task.Name, task.Loop = "each", loop.Loop })))
	})
}

func TestLabelThatPanicsStopsNoItem(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		f.Must(fleet.With(fleet.Shell("sleep"), func(task *drover.Task) {
			task.Loop = &executor.Loop{Items: []int{1, 2, 3}, Parallel: 2, Label: action.Compute(func(action.Vars) (any, error) { panic("oops") })}
		}))
		assert.Len(t, drovertest.Events[*result.ItemResult](f.Recorder), 3)
		assert.Contains(t, drovertest.Events[*result.Warning](f.Recorder)[0].Msg, "panic: oops")
	})
}
