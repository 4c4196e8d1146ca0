package main

import (
	"context"
	"errors"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/result"
)

// setUpPlan makes the run a dry one if a plan was asked for.
func (c *command) setUpPlan() error {
	if c.output != "plan" {
		if c.allowRealTasks {
			return errors.New("--allow-real-tasks is only for --output plan")
		}
		return nil
	}
	c.runner.Check = true
	c.runner.Diff = true
	if !c.allowRealTasks {
		c.runner.Interceptors = append(c.runner.Interceptors, onlyPredict)
	}
	return nil
}

// onlyPredict keeps every action in check mode, whatever its task says.
func onlyPredict(ctx context.Context, call *executor.Call, next executor.Invoker) (result.Outcome, error) {
	call.Request.Check = true
	out, err := next(ctx, call)
	// A command reports a change unless its task says otherwise, so its handlers would run.
	// None of them can run for real here, so the plan may as well have them.
	if isCommand(out) && len(call.Task.Notify) > 0 && call.Task.ChangedWhen == nil && call.Task.FailedWhen == nil {
		out.Skipped = false
		out.Changed = true
	}
	return out, err
}

func isCommand(out result.Outcome) bool {
	return out.Prediction != nil && len(out.Prediction.Commands) > 0
}
