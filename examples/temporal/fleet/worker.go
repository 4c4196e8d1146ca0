package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// A worker from before there were journals lacks resumeActivity, and so cannot take it for a first attempt.
	resumeActivity = "drover.Resume"
	forgetActivity = "drover.Forget"
	summaryQuery   = "summary"
)

// The types of the errors with which an attempt says that it ran no task.
const (
	refusedError     = "drover.Refused"
	unresumableError = "drover.Unresumable"
	stoppedError     = "drover.Stopped"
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
	// It must have no Journal or ResumeAt. Its JournalKey and InFlight apply to Journals.
	Runner drover.Runner
	// Journals, if not nil, lets a slice whose worker died or was stopped go on from its last
	// task on another, up to five times. As in any resumed run, failed hosts are tried again.
	Journals Journals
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
	r.RegisterActivityWithOptions(w.resumeSlice, activity.RegisterOptions{Name: resumeActivity})
	r.RegisterActivityWithOptions(w.forget, activity.RegisterOptions{Name: forgetActivity})
}

// validate returns an error that is fit for the workflow's history.
func (w *Worker) validate() error {
	if w.Runner.Journal != nil || w.Runner.ResumeAt != "" {
		const msg = "the worker's Runner has a Journal or ResumeAt, which cannot serve several slices; set Worker.Journals instead"
		return temporal.NewNonRetryableApplicationError(msg, refusedError, nil)
	}
	return nil
}

// refuse keeps an error, which may quote a secret, out of the workflow's history.
func (w *Worker) refuse(ctx context.Context, job string, err error) error {
	activity.GetLogger(ctx).Error("The job was refused", "Job", job, "Error", err)
	msg := fmt.Sprintf("job %q could not be loaded or selects no host; the worker's log has the cause", job)
	return temporal.NewNonRetryableApplicationError(msg, refusedError, nil)
}

// sliceInput is what a worker needs to run a slice.
type sliceInput struct {
	Job     string
	Check   bool `json:",omitempty"`
	Hosts   []string
	Journal journalID
	// Earlier, if not nil, is how far the attempt got whose journal this one goes on from.
	Earlier *progress `json:",omitempty"`
}

// outset returns what is known once an attempt may have begun. Hosts that had failed are tried again, so they are unknown.
func (in sliceInput) outset() progress {
	if in.Earlier == nil {
		return progress{States: strings.Repeat(string(unknown), len(in.Hosts))}
	}
	states := []state(in.Earlier.States)
	for i, st := range states {
		if st != finished {
			states[i] = unknown
		}
	}
	return progress{States: string(states), Tasks: in.Earlier.Tasks, Journaled: true}
}

// resumeSlice is the activity that goes on from a slice's journal.
func (w *Worker) resumeSlice(ctx context.Context, in sliceInput) (progress, error) {
	if w.Journals == nil {
		return progress{}, cannotResume(ctx, in.Job, errors.New("this worker keeps no journals"))
	}
	return w.runSlice(ctx, in)
}

// cannotResume keeps an error out of the workflow's history, as refuse does.
func cannotResume(ctx context.Context, job string, err error) error {
	activity.GetLogger(ctx).Error("The slice cannot be resumed", "Job", job, "Error", err)
	return temporal.NewNonRetryableApplicationError("the slice cannot be resumed; the worker's log has the cause", unresumableError, nil)
}

// notRun returns the error of an attempt that ran no task. Whether an earlier one has decides its type.
func (w *Worker) notRun(ctx context.Context, job string, j *sliceJournal, err error) error {
	begun := j.resuming || j.used
	switch {
	case begun && ctx.Err() != nil:
		return temporal.NewNonRetryableApplicationError("the attempt was stopped before its first task", stoppedError, nil)
	case begun && j.tried:
		return cannotResume(ctx, job, err)
	}
	return w.refuse(ctx, job, err)
}

// runSlice is the activity that runs the job on some hosts. It returns their
// states even when it is cancelled, and an error only if it touched none.
func (w *Worker) runSlice(ctx context.Context, in sliceInput) (progress, error) {
	if err := w.validate(); err != nil {
		activity.GetLogger(ctx).Error("The job was refused", "Job", in.Job, "Error", err)
		return progress{}, err
	}
	runner := w.Runner
	outset := in.outset()
	j := &sliceJournal{resuming: in.Earlier != nil}
	if w.Journals != nil {
		j.Journal = w.Journals.Journal(in.Journal.name(ctx))
		runner.Journal = j
		outset.Journaled = true
	}
	t := newTracker(in.Hosts, outset)
	defer t.beat(ctx)()
	ctx, cancel := untilWorkerStops(ctx)
	defer cancel()
	job, err := w.Load(ctx, in.Job)
	if err != nil {
		return progress{}, w.notRun(ctx, in.Job, j, err)
	}
	t.lastPlay = len(job.Plays) - 1
	runner.Only = append([]string{}, in.Hosts...) // nil would mean every host
	runner.Check = runner.Check || in.Check
	runner.Callbacks = append(slices.Clip(runner.Callbacks), t)
	recap, err := runner.Run(ctx, job.Inventory, job.Plays...)
	if recap == nil {
		return progress{}, w.notRun(ctx, in.Job, j, err)
	}
	if err != nil {
		activity.GetLogger(ctx).Warn("The slice did not finish cleanly", "Job", in.Job, "Error", err)
	}
	ended := t.conclude(recap, ctx.Err() != nil && len(recap.Unfinished) > 0)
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
