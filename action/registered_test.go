package action_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/dev/fleet"
	"github.com/drover/drover/result"
)

// reading is a task that reads the variable r as a T.
func reading[T any](got *T, err *error) drover.Task {
	return drover.Task{Action: fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
		*got, *err = action.Get[T](req.Vars, "r")
		return result.Outcome{}, nil
	})}
}

func TestAResultWithNoExitStatusIsNoCommandResult(t *testing.T) {
	for name, task := range map[string]drover.Task{
		"timeout":        fleet.With(fleet.Shell("sleep"), func(t *drover.Task) { t.Timeout = time.Second }),
		"skip":           fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.When = action.Bool(false) }),
		"check mode":     fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.Check = executor.On }),
		"failed loop":    fleet.With(fleet.Shell("false"), func(t *drover.Task) { t.Loop = &executor.Loop{Items: []int{1}} }),
		"running job":    fleet.Detached("sleep", time.Hour, 0),
		"null status":    {Action: fleet.Returning(result.Outcome{Failed: true, Data: vars{"rc": nil, "stdout": ""}}, nil)},
		"another action": fleet.Note("n"),
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			var (
				got builtin.CommandResult
				err error
			)
			task.Name, task.Register, task.IgnoreErrors = "task", "r", true
			f.Must(task, reading(&got, &err))
			require.ErrorContains(t, err, "does not fit builtin.CommandResult", name)
			_, err = result.Decode[builtin.CommandResult](f.Result("h1", "task").Report)
			require.ErrorContains(t, err, "does not fit builtin.CommandResult", name)
		})
	}
}

func TestAnItemWithNoExitStatusIsNoCommandResult(t *testing.T) {
	for why, change := range map[string]func(*drover.Task){
		"Timed out":   func(t *drover.Task) { t.Timeout = time.Second },
		"was skipped": func(t *drover.Task) { t.When = drover.Expr("item == 1") },
	} {
		fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
			task := fleet.With(fleet.Shell("sleep"), change)
			task.Name, task.Register, task.IgnoreErrors = "task", "r", true
			task.Loop = &executor.Loop{Items: []int{1, 2}}
			errs := map[string]error{}
			f.Must(task, drover.Task{Action: fleet.Do(func(_ context.Context, req *action.Request) (result.Outcome, error) {
				_, errs["list"] = action.Get[[]builtin.CommandResult](req.Vars, "r", "results")
				_, errs["field"] = action.Get[struct{ Results []*builtin.CommandResult }](req.Vars, "r")
				_, errs["expression"] = action.Eval[builtin.CommandResult](req.Vars, drover.Expr("r.results | last"))
				_, err := action.Get[[]struct {
					builtin.CommandResult
					Skipped, Failed bool
				}](req.Vars, "r", "results")
				return result.Outcome{}, err
			})})
			_, errs["event"] = result.Get[[]builtin.CommandResult](f.Result("h1", "task").Report, "results")
			require.Len(t, errs, 4)
			for way, err := range errs {
				require.ErrorContains(t, err, why, way)
			}
		})
	}
}

func TestAStructCanAskWhetherTheTaskRan(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var (
			got struct {
				builtin.CommandResult
				Skipped bool
			}
			err error
		)
		f.Must(fleet.With(fleet.Shell("true"), func(t *drover.Task) { t.When, t.Register = action.Bool(false), "r" }), reading(&got, &err))
		require.NoError(t, err)
		assert.True(t, got.Skipped)
	})
}
