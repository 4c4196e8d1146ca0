package fleet

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
)

// Start begins a rollout as the workflow id, on a task queue that a [Worker] serves.
// It fails if a workflow with that id is running.
func Start(ctx context.Context, c client.Client, queue, id string, r Rollout) error {
	if err := r.validate(); err != nil {
		return err
	}
	options := client.StartWorkflowOptions{ID: id, TaskQueue: queue, WorkflowExecutionErrorWhenAlreadyStarted: true}
	_, err := c.ExecuteWorkflow(ctx, options, workflowName, r, cursor{})
	return err
}

// Wait returns when the rollout has ended, or ctx has, which does not stop it. The
// error is nil only if every host finished. The summary is set whenever it got as far as a plan.
func Wait(ctx context.Context, c client.Client, id string) (Summary, error) {
	var s Summary
	err := c.GetWorkflow(ctx, id, "").Get(ctx, &s)
	return outcome(s, err)
}

func outcome(s Summary, err error) (Summary, error) {
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		_ = cancelled.Details(&s) // There are none if it was cancelled before it began.
		return s, context.Canceled
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		_ = failure.Details(&s) // There are none if it was refused.
		return s, errors.New(failure.Message())
	}
	return s, err
}

// Progress returns the summary so far, with the latest heartbeats of the running slices in its counts.
func Progress(ctx context.Context, c client.Client, id string) (s Summary, err error) {
	answer, err := c.QueryWorkflow(ctx, id, "", summaryQuery)
	if err == nil {
		err = answer.Get(&s)
	}
	if err != nil {
		return s, err
	}
	// Asked second, so that a slice which ends in between is missed for a moment rather than counted twice.
	described, err := c.DescribeWorkflow(ctx, id, "")
	if err != nil {
		return s, err
	}
	for _, pending := range described.RawResponse.GetPendingActivities() {
		var p progress
		if converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &p) == nil {
			s.addRunning(p)
		}
	}
	return s, nil
}

func (s *Summary) addRunning(p progress) {
	addCounts(&s.Tasks, p.Tasks)
	counts := map[state]*int{finished: &s.Finished, failed: &s.Failed.Count, unreachable: &s.Unreachable.Count, unfinished: &s.Unfinished.Count}
	for _, st := range []state(p.States) {
		if count := counts[st]; count != nil && s.Running > 0 {
			*count++
			s.Running--
		}
	}
}
