package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/connection/local"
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
	c.runner.Interceptors = append(c.runner.Interceptors, noteSettings)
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

// settings are the arguments that a reviewer must see, that diffs may leave out, and that hold no secret.
var settings = []string{"mode", "directory_mode", "owner", "group", "groups", "recurse", "uid", "gid", "shell", "home"}

// noteSettings adds to a change or a command what its diff does not tell. Hosts that differ in it are then listed apart.
func noteSettings(ctx context.Context, call *executor.Call, next executor.Invoker) (result.Outcome, error) {
	out, err := next(ctx, call)
	if !out.Changed && len(out.Diffs) == 0 && !isCommand(out) {
		return out, err
	}
	var notes []string
	if _, here := call.Target.Dialer.(local.Dialer); here && call.Task.DelegateTo == nil {
		notes = append(notes, "on the controller, by a local connection")
	}
	for _, name := range settings {
		switch v := call.Task.Args[name].(type) {
		case nil:
		case int:
			format := "with %s %d"
			if strings.HasSuffix(name, "mode") {
				format = "with %s %#o"
			}
			notes = append(notes, fmt.Sprintf(format, name, v))
		default:
			notes = append(notes, fmt.Sprintf("with %s %v", name, v))
		}
	}
	if env := call.Request.Env; len(env) > 0 && isCommand(out) {
		notes = append(notes, "environment, whose values are not shown: "+strings.Join(slices.Sorted(maps.Keys(env)), " "))
	}
	if len(notes) > 0 {
		out.Diffs = append(out.Diffs, result.Diff{Note: strings.Join(notes, ", ")})
	}
	return out, err
}
