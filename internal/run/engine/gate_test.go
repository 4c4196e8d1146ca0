package engine_test

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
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
	"github.com/drover/drover/strategy"
)

// answering gives the fleet a person who always says the same, and counts the questions.
func answering(f *fleet.Fleet, answer string, err error) *atomic.Int32 {
	asked := new(atomic.Int32)
	f.Prompt = func(context.Context, string, bool) (string, error) {
		asked.Add(1)
		return answer, err
	}
	return asked
}

func TestAGateFailsClosed(t *testing.T) {
	gate := drover.Task{Action: builtin.Approve{}}
	gates := map[string]drover.Task{
		"plain":    gate,
		"forgiven": {IgnoreErrors: true, Block: &drover.Block{Tasks: []drover.Task{{Action: builtin.Approve{}, FailedWhen: action.Bool(false), Retry: &executor.Retry{}}}}},
		"retried":  {IgnoreErrors: true, Retry: &executor.Retry{}, Tags: []string{"work"}, Block: &drover.Block{Tasks: []drover.Task{gate}}},
		"run once": {Action: builtin.Approve{}, RunOnce: true},
		"step": {Tags: []string{"work"}, Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, builtin.Approve{})
			return err
		})},
		"forgiven step": {Tags: []string{"work"}, IgnoreErrors: true, FailedWhen: action.Bool(false), Loop: &executor.Loop{Items: []int{1}},
			Action: drover.Steps(func(ctx context.Context, h *drover.Host) error {
				_, err := drover.Do(ctx, h, builtin.Approve{})
				return err
			})},
	}
	for name, gate := range gates {
		for _, schedule := range []strategy.Strategy{strategy.Linear{}, strategy.Free{}, strategy.Rolling{MaxFailures: -1}} {
			fleet.Test(t, 3, func(t *testing.T, f *fleet.Fleet) {
				f.Tags = []string{"work"}
				work := drover.Task{Action: builtin.Command{Cmd: "true"}, Tags: f.Tags}
				play := drover.Play{Strategy: schedule, Tasks: []drover.Task{gate, work}}
				refused := func() {
					recap, err := f.Play(t.Context(), play)
					require.ErrorIs(t, err, builtin.ErrNotApproved, name)
					assert.Len(t, recap.Failed, 3, name)
				}
				refused()
				for answer, err := range map[string]error{"": nil, "no": nil, "yesterday": nil, "yes": io.EOF} {
					asked := answering(f, answer, err)
					refused()
					assert.EqualValues(t, 1, asked.Load(), name)
				}
				assert.Empty(t, f.Host(3).Commands(), name)

				asked := answering(f, " Yes\r\n", nil)
				f.MustPlay(play)
				assert.Len(t, f.Host(3).Commands(), 1, name)
				f.Check = true
				f.MustPlay(play)
				assert.EqualValues(t, 1, asked.Load(), name)
			})
		}
	}
}

func TestAGateThatTheFirstHostSkipsStillHoldsTheOthers(t *testing.T) {
	fleet.Test(t, 2, func(t *testing.T, f *fleet.Fleet) {
		gate := drover.Task{Action: builtin.Approve{}, When: drover.Expr("inventory_hostname != 'h1'")}
		recap, _ := f.Play(t.Context(), drover.Play{RunOnce: true, Tasks: []drover.Task{gate}})
		assert.Equal(t, []string{"h2"}, recap.Failed)
	})
}

func TestIgnoreErrorsDoesNotPassAGateWithinAnotherAction(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		caller := fleet.Do(func(ctx context.Context, req *action.Request) (result.Outcome, error) {
			return action.Call(ctx, req, builtin.Approve{})
		})
		computed := action.From(func(action.Vars) (action.ActionPlugin, error) { return builtin.Approve{}, nil })
		for _, a := range []action.ActionPlugin{caller, computed} {
			_, err := f.Try(drover.Task{Action: a, IgnoreErrors: true})
			assert.ErrorIs(t, err, builtin.ErrNotApproved)
		}
	})
}

// shutGate is a program's own gate, which fails without an error.
type shutGate struct{}

func (shutGate) Info() action.Info { return action.Info{Name: "shut", Gate: true} }

func (shutGate) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{Failed: true, Msg: "outside the window"}, nil
}

func TestFailedWhenDoesNotPassAProgramsOwnGate(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		step := drover.Steps(func(ctx context.Context, h *drover.Host) error {
			_, err := drover.Do(ctx, h, action.Untyped(shutGate{}))
			return err
		})
		for _, a := range []action.ActionPlugin{shutGate{}, step} {
			_, err := f.Try(drover.Task{Action: a, FailedWhen: action.Bool(false)})
			failure, found := errors.AsType[*result.Error](err)
			require.True(t, found, err)
			assert.Equal(t, "outside the window", failure.Msg)
		}
	})
}

func TestAQuestionWaitsForTheEventsBeforeIt(t *testing.T) {
	fleet.Test(t, 1, func(t *testing.T, f *fleet.Fleet) {
		var shown []string
		f.Callbacks = []result.Handler{result.On(func(_ context.Context, e *result.TaskStart) error {
			time.Sleep(time.Second)
			shown = append(shown, e.Task.Name)
			return nil
		})}
		f.Prompt = func(context.Context, string, bool) (string, error) {
			shown = append(shown, "the question")
			return "yes", nil
		}
		f.Must(fleet.Note("before"), drover.Task{Name: "gate", Action: builtin.Approve{}}, fleet.Note("after"))
		assert.Equal(t, []string{"before", "gate", "the question", "after"}, shown)
	})
}
