package fleet

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Past either of these the workflow continues as a new one, well before Temporal
// warns of a history of 10,240 events or 10 MB. A slice costs about six events,
// and has its names in the history twice.
const (
	historySlices = 1000
	historyBytes  = 3 << 20
)

// cursor is what one execution of the workflow hands to the next.
type cursor struct {
	Next    int // the slice to start
	Digest  string
	Summary Summary
}

// rollout is one execution of the workflow.
type rollout struct {
	Rollout
	cursor
	inFlight       int
	started, bytes int // in this execution's history
	// spent has, by task queue, the journals that nothing will read again.
	spent map[string][]journalID
}

// rollOut is the workflow. Unless every host finishes, it ends with an error whose details are the summary.
func rollOut(ctx workflow.Context, spec Rollout, at cursor) (Summary, error) {
	if err := spec.validate(); err != nil {
		return Summary{}, temporal.NewNonRetryableApplicationError(err.Error(), refusedError, nil)
	}
	r := &rollout{Rollout: spec, cursor: at, spent: map[string][]journalID{}}
	if err := workflow.SetQueryHandler(ctx, summaryQuery, func() (Summary, error) { return r.Summary, nil }); err != nil {
		return Summary{}, err
	}
	more, err := r.startSlices(ctx)
	settling, _ := workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(settling, func() bool { return r.inFlight == 0 }) // It cannot be cancelled.
	r.forgetJournals(settling)
	if more && r.mayGoOn(ctx) {
		return Summary{}, workflow.NewContinueAsNewError(ctx, workflowName, spec, r.cursor)
	}
	s := r.Summary
	s.NotStarted.Count += s.Hosts - s.Finished - s.lost()
	switch {
	case ctx.Err() != nil:
		return s, temporal.NewCanceledError(s)
	case err != nil:
		return s, temporal.NewNonRetryableApplicationError(cause(err), refusedError, nil, s)
	case s.Finished < s.Hosts:
		return s, temporal.NewNonRetryableApplicationError("not every host finished", "drover.Incomplete", nil, s)
	}
	return s, nil
}

func cause(err error) string {
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return refusal.Message()
	}
	return err.Error()
}

func (r *rollout) mayGoOn(ctx workflow.Context) bool {
	return ctx.Err() == nil && (r.MaxFailures < 0 || r.Summary.lost() <= r.MaxFailures)
}

// startSlices starts slices until there are none or it must stop, or else the history is long enough.
func (r *rollout) startSlices(ctx workflow.Context) (more bool, err error) {
	for r.started < historySlices && r.bytes < historyBytes {
		p, err := r.nextPage(ctx)
		if err != nil {
			return false, err
		}
		for _, s := range p.Slices {
			_ = workflow.Await(ctx, func() bool { return r.inFlight < cmp.Or(r.MaxInFlight, 4) }) // mayGoOn sees a cancellation.
			r.start(ctx, s)
		}
		if p.Last || !r.mayGoOn(ctx) {
			return false, nil
		}
	}
	return true, nil
}

func (r *rollout) nextPage(ctx workflow.Context) (p page, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 5 * time.Minute, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 5},
	})
	if err := workflow.ExecuteActivity(ctx, planActivity, r.Rollout, r.Next).Get(ctx, &p); err != nil {
		return p, err
	}
	if r.Digest != "" && r.Digest != p.Digest {
		return p, errors.New("the inventory changed during the rollout, or differs between workers")
	}
	r.Digest, r.Summary.Hosts = p.Digest, p.Hosts
	return p, nil
}

func (r *rollout) start(ctx workflow.Context, s slice) {
	if r.Next++; !r.mayGoOn(ctx) {
		for _, host := range s.Hosts {
			r.Summary.add(host, notStarted)
		}
		return
	}
	r.inFlight++
	r.willRecord(s)
	r.Summary.Running += len(s.Hosts)
	info := workflow.GetInfo(ctx)
	// The SDK's test environment has no FirstRunID.
	id := journalID{Run: cmp.Or(info.FirstRunID, info.WorkflowExecution.RunID), Slice: r.Next}
	workflow.Go(ctx, func(ctx workflow.Context) {
		r.seeThrough(ctx, s, id)
		r.inFlight--
	})
}

func (r *rollout) willRecord(s slice) { r.started, r.bytes = r.started+1, r.bytes+s.size() }

// settle adds a slice's hosts to the summary, but for those that it returns to be run again.
func (r *rollout) settle(ctx workflow.Context, s slice, p progress, rerun bool) (again []string) {
	addCounts(&r.Summary.Tasks, p.Tasks)
	r.Summary.Running -= len(s.Hosts)
	for i, host := range s.Hosts {
		if p.States[i] == unknown {
			again = append(again, host)
		} else {
			r.Summary.add(host, p.States[i])
		}
	}
	if rerun && r.mayGoOn(ctx) {
		r.Summary.Running += len(again)
		if len(again) > 0 {
			r.willRecord(slice{Hosts: again})
		}
		return again
	}
	for _, host := range again {
		r.Summary.add(host, unknown)
	}
	return nil
}
