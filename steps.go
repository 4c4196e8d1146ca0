package drover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/drover/drover/action"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/engine"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/result"
)

// Steps is an action that is written as plain Go. The function is called once for each
// host, for many hosts at once, and works on its host with [Do].
//
// Its task has changed something if any step has. It fails if the function returns
// an error, and loses its host if that error is of a step that could not reach one.
// Steps inherit the task's Become, Env, DelegateTo, Vars, Check, Diff and NoLog.
// Its other fields, such as Timeout, Retry and IgnoreErrors, apply to the function as a whole.
//
// The function is also called in check mode. What it does by other means than Do is then up to it.
type Steps func(ctx context.Context, h *Host) error

// Info implements [action.ActionPlugin].
func (Steps) Info() action.Info { return action.Info{Name: "steps", Check: true} }

// Returns implements [action.Typed].
func (Steps) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin]. An action that has arguments or a result type of
// its own can call it with its request, in order to run steps.
func (f Steps) Run(ctx context.Context, req *action.Request) (out result.Outcome, err error) {
	if f == nil {
		return out, errors.New("the function of Steps is nil")
	}
	steps, err := engine.BeginSteps(ctx, req)
	if err != nil {
		return out, err
	}
	// This is deferred so that no step outlives a function that panics.
	defer func() { out.Changed, err = steps.End(err) }()
	return out, f(ctx, &Host{steps: steps, name: req.Host, check: req.Check})
}

// Do runs an action as one step on h, and returns its result. A step takes the same way as
// a task: through the executor and the interceptors, into events and into the recap.
//
// Every failure is a [result.Error], a command's exit status other than 0 included, and still
// comes with as much of the result as there is. The host goes on unless the function returns
// the error. But a step that was cancelled, or is [Host.Cleanup], fails the task in any case.
// Once ctx has ended, no step starts unless it is cleanup.
//
// In check mode, an action that cannot predict is skipped. That is no error, and its
// result has Skipped set and nothing to go by. Use [Host.Observing] for a command that must run even then.
//
// Do may be called concurrently, until the function of [Steps] returns. For an action that
// has no result type, use [action.Untyped].
func Do[R any](ctx context.Context, h *Host, a action.Typed[R]) (R, error) {
	var none R
	if h == nil || h.steps == nil {
		return none, errors.New("Do needs the Host that Steps gave to its function")
	}
	if err := cmp.Or(h.mistake, checkAsync[R](h.step.Task.Async)); err != nil {
		h.steps.Fail(err)
		return none, err
	}
	step := h.step
	step.Task.Action = a
	if reflect.TypeFor[R]() != reflect.TypeFor[result.Outcome]() {
		step.Lost = typed.Lost[R]
	}
	report, data, err := h.steps.Do(ctx, step)
	r, misfit := typed.Result[R](report, data)
	if err == nil && misfit != nil {
		err = fmt.Errorf("the step %s succeeded, but %w", a.Info().Name, misfit)
	}
	return r, err
}

// checkAsync refuses to start a job that is not waited for, if its result would have to be an R.
func checkAsync[R any](async *executor.Async) error {
	if async == nil || async.Poll > 0 || reflect.TypeFor[R]() == reflect.TypeFor[result.Outcome]() {
		return nil
	}
	return fmt.Errorf("an async step with no Poll returns before there is a %s: set Poll, or wrap the action in action.Untyped to get its ansible_job_id", reflect.TypeFor[R]())
}
