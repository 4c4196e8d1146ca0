package drover_test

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
	"github.com/drover/drover/result"
)

func (f *fleet) items() (lines []string) {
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
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.Diff = true
		f.mustPlay(drover.Play{Handlers: tasks{note("h")}, Tasks: tasks{{
			Action: returning(result.Outcome{Changed: true, Diffs: []result.Diff{{After: "x"}}}, nil),
			Loop:   &executor.Loop{Items: []int{1, 2}, Pause: time.Minute}, Notify: []string{"h"},
		}}})
		assert.Equal(t, []string{
			"TaskStart", "FileDiff", "ItemResult", "FileDiff", "ItemResult", "Notified", "TaskResult", "TaskStart", "TaskResult",
		}, f.kinds())
		assert.Equal(t, f.began, drovertest.Events[*result.ItemResult](f.Recorder)[0].Time)
		assert.Equal(t, time.Minute, f.elapsed())
	})
}

func TestFailedItemsDoNotStopTheLoop(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.host(1).Add(rule{Command: "cut", Disconnect: true})
		_, err := f.try(each(executor.Loop{Items: []string{"false", "true"}}))
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Equal(t, []string{"failed: false", "changed: true"}, f.items())

		_, err = f.try(each(executor.Loop{Items: []string{"cut", "true"}}))
		assert.ErrorIs(t, err, drover.ErrUnreachable)
		assert.Equal(t, []string{"failed: cut", "changed: true"}, f.items())
	})
}

func TestLoopControl(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.must(drover.Task{Action: builtin.Ping{}, Register: "r", When: drover.Expr("n != 20"), Loop: &executor.Loop{
			Items: []int{10, 20, 30, 40}, Var: "n", IndexVar: "i", Extended: true,
			Label: drover.Template("{{ i }}/{{ ansible_loop.length }}"), BreakWhen: drover.Expr("n == 30"),
		}}, check("r.results | map(attribute='n') == [10, 20, 30]"))
		assert.Equal(t, []string{"ok: 0/4", "skipped: 1/4", "ok: 2/4"}, f.items())
	})
}

func TestParallelLoopKeepsOrderAndBound(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		f.must(each(executor.Loop{Items: []string{"sleep", "true", "sleep", "sleep"}, Parallel: 3}),
			check("r.results | map(attribute='cmd') == ['sleep', 'true', 'sleep', 'sleep']"))
		assert.Equal(t, []string{"changed: sleep", "changed: true", "changed: sleep", "changed: sleep"}, f.items())
		assert.Equal(t, time.Minute, f.elapsed())

		var g gauge
		f.must(drover.Task{Action: g.action(), Loop: &executor.Loop{Items: make([]int, 20), Parallel: 4}})
		assert.Equal(t, 4, g.peak)
		assert.Equal(t, 5*time.Second, f.elapsed())
	})
}

func TestCancelledLoopStartsNoMoreItems(t *testing.T) {
	for _, parallel := range []int{0, 2} {
		withFleet(t, 1, func(t *testing.T, f *fleet) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := f.play(ctx, drover.Play{Tasks: tasks{each(executor.Loop{Items: []string{"sleep", "sleep", "sleep"}, Parallel: parallel})}})
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Len(t, f.host(1).Commands(), max(parallel, 1))
			assert.Equal(t, []string{"cancelled: each"}, f.Trace("h1"))
		})
	}
}

func TestIncludeForEachItem(t *testing.T) {
	withFleet(t, 2, func(t *testing.T, f *fleet) {
		include := func(v action.Vars) (executor.Included, error) {
			item, err := action.Get[string](v, "item")
			return executor.Included{Name: item, Handlers: tasks{note("late")}, Tasks: tasks{
				with(sh(item), func(t *drover.Task) { t.Notify = []string{"late"} }),
			}}, err
		}
		f.must(drover.Task{Name: "inc", Include: include, Loop: &executor.Loop{Items: []string{"sleep", "true"}}}, note("after"))
		assert.Equal(t, []string{"ok: inc", "changed: sleep", "changed: true", "ok: after", "ok: late"}, f.Trace("h2"))
		assert.Len(t, drovertest.Events[*result.Included](f.Recorder), 4)
		assert.Equal(t, time.Minute, f.elapsed(), "hosts go through an include together")
	})
}

func TestEndlessIncludeFails(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		var again drover.Task
		again = drover.Task{Name: "again", Include: func(action.Vars) (executor.Included, error) {
			return executor.Included{Tasks: tasks{again}}, nil
		}}
		_, err := f.try(again)
		assert.ErrorIs(t, err, drover.ErrFailed)
		assert.Contains(t, f.Result("h1", "again").Msg, "does one include itself?")
	})
}

func TestOnlyResultsThatCanBeReadAreKept(t *testing.T) {
	withFleet(t, 1, func(t *testing.T, f *fleet) {
		loop := each(executor.Loop{Items: []string{"true", "false", "true"}})
		kept := func(task drover.Task) any {
			_, _ = f.try(task)
			return f.Result("h1", "each").Data["results"]
		}
		assert.Len(t, kept(loop), 3)
		loop.Register = ""
		assert.Len(t, kept(loop), 1)
		assert.Len(t, f.items(), 3)
		assert.Len(t, kept(drover.Task{Block: &drover.Block{Tasks: tasks{loop}, Rescue: tasks{note("rescue")}}}), 3)
		assert.Nil(t, kept(with(sh("true"), func(task *drover.Task) { task.Name, task.Loop = "each", loop.Loop })))
	})
}
