package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/drover/drover"
	"github.com/drover/drover/inventory"
)

// The names that Temporal knows things by.
const (
	workflowName  = "drover.Rollout"
	planActivity  = "drover.Plan"
	sliceActivity = "drover.Slice"
	summaryQuery  = "summary"
	refusedError  = "drover.Refused"
)

const heartbeatEvery = time.Second

// Job is what a rollout's name stands for.
type Job struct {
	// Inventory is the whole fleet, and must be the same on every worker.
	Inventory inventory.Inventory
	Plays     []drover.Play
}

// A Worker plans rollouts and runs their slices. Set its fields before Register.
type Worker struct {
	// Load returns the named job. It is called concurrently, for every slice. The
	// name comes from whoever may start workflows. An error is only logged here.
	Load func(ctx context.Context, name string) (Job, error)
	// Runner has the settings of each slice's run, which sets Only itself. Give it a
	// long-lived Pool. Its Callbacks are shared by the slices that run at once.
	Runner drover.Runner
}

// Options returns what a Temporal worker needs for progress and cancellation to
// travel within a second or two, and for its slices to report when it is stopped.
func Options() worker.Options {
	return worker.Options{MaxHeartbeatThrottleInterval: heartbeatEvery, WorkerStopTimeout: time.Minute}
}

// A Registry is a Temporal worker, or the SDK's test environment.
type Registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
	RegisterActivityWithOptions(a any, options activity.RegisterOptions)
}

// Register adds the workflow and w's activities to r.
func (w *Worker) Register(r Registry) {
	r.RegisterWorkflowWithOptions(rollOut, workflow.RegisterOptions{Name: workflowName})
	r.RegisterActivityWithOptions(w.plan, activity.RegisterOptions{Name: planActivity})
	r.RegisterActivityWithOptions(w.runSlice, activity.RegisterOptions{Name: sliceActivity})
}

// refuse keeps an error, which may quote a secret, out of the workflow's history.
func (w *Worker) refuse(ctx context.Context, job string, err error) error {
	activity.GetLogger(ctx).Error("The job was refused", "Job", job, "Error", err)
	msg := fmt.Sprintf("job %q could not be loaded or selects no host; the worker's log has the cause", job)
	return temporal.NewNonRetryableApplicationError(msg, refusedError, nil)
}

// sliceInput is what a worker needs to run a slice.
type sliceInput struct {
	Job   string
	Check bool `json:",omitempty"`
	Hosts []string
}

// runSlice is the activity that runs the job on some hosts. It returns their
// states even when it is cancelled, and an error only if it touched none.
func (w *Worker) runSlice(ctx context.Context, in sliceInput) (progress, error) {
	t := newTracker(in.Hosts)
	defer t.beat(ctx)()
	ctx, cancel := untilWorkerStops(ctx)
	defer cancel()
	job, err := w.Load(ctx, in.Job)
	if err != nil {
		return progress{}, w.refuse(ctx, in.Job, err)
	}
	t.lastPlay = len(job.Plays) - 1
	runner := w.Runner
	runner.Only = append([]string{}, in.Hosts...) // nil would mean every host
	runner.Check = runner.Check || in.Check
	runner.Callbacks = append(slices.Clip(runner.Callbacks), t)
	recap, err := runner.Run(ctx, job.Inventory, job.Plays...)
	if recap == nil {
		return progress{}, w.refuse(ctx, in.Job, err)
	}
	if err != nil {
		activity.GetLogger(ctx).Warn("The slice did not finish cleanly", "Job", in.Job, "Error", err)
	}
	ended := t.conclude(recap)
	for host, added := range t.strayHosts() {
		activity.GetLogger(ctx).Error("add_host named a host outside the slice, so later plays did not reach it", "Job", in.Job, "Host", host, "Added", added)
	}
	return ended, nil
}

// untilWorkerStops ends ctx early enough for the slice to kill its commands and say how far it got.
func untilWorkerStops(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
