package fleet

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	enums "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// mostResumes keeps a slice that kills its workers from going round for ever.
const mostResumes = 5

// An ending is how one attempt at a slice ended.
type ending int

const (
	concluded   ending = iota // the run came to its end
	interrupted               // the worker fell silent, or was stopped
	expired                   // the slice ran out of time, or ended for a reason that is not known
	unserved                  // no worker came, or the one that did refused the job
	unresumable               // the worker has no journal of the slice that it can go on from
)

// seeThrough runs a slice, and resumes or reruns it, until all its hosts are in the summary.
func (r *rollout) seeThrough(ctx workflow.Context, s slice, id journalID) {
	s.Queue = cmp.Or(s.Queue, workflow.GetInfo(ctx).TaskQueueName)
	var journals []journalID
	for reruns := 0; len(s.Hosts) > 0; reruns++ {
		touched := reruns > 0
		p, end := r.attempt(ctx, s, id, nil)
		for resumes := 0; p.Journaled && (end == interrupted || end == expired) && ctx.Err() == nil; resumes++ {
			if end == expired || resumes >= mostResumes {
				// A rerun tries the journal too, whose lock keeps it from overlapping the last attempt.
				if reruns >= r.RerunUnknown || !r.mayGoOn(ctx) || !strings.Contains(p.States, string(unknown)) {
					break
				}
				reruns++
			}
			r.willRecord(s)
			p, end = r.attempt(ctx, s, id, new(p))
		}
		if touched { // What the dead worker did is still not known.
			p.States = strings.ReplaceAll(p.States, string(notStarted), string(unknown))
		}
		if p.Journaled {
			journals = append(journals, id)
		}
		if end == unresumable {
			id.Restart++
		}
		s.Hosts = r.settle(ctx, s, p, reruns < r.RerunUnknown && (!p.Journaled || end == unresumable))
		// While hosts are unknown, a journal is the only record of what ran on them, and a worker may still hold it.
		if len(journals) > 0 && !strings.Contains(p.States, string(unknown)) {
			r.spent[s.Queue] = append(r.spent[s.Queue], journals...)
		}
	}
}

// attempt runs a slice once, and returns the most that is known of its hosts.
// Unless earlier is nil, it goes on from the journal of the attempt that got so far.
func (r *rollout) attempt(ctx workflow.Context, s slice, id journalID, earlier *progress) (progress, ending) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              s.Queue,
		ScheduleToStartTimeout: cmp.Or(r.QueueTimeout, time.Hour),
		StartToCloseTimeout:    cmp.Or(r.SliceTimeout, 24*time.Hour),
		HeartbeatTimeout:       cmp.Or(r.WorkerTimeout, 30*time.Second),
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
		WaitForCancellation:    true,
	})
	in := sliceInput{Job: r.Job, Check: r.Check, Hosts: s.Hosts, Journal: id, Earlier: earlier}
	name := sliceActivity
	if earlier != nil {
		name = resumeActivity
	}
	var p progress
	err := workflow.ExecuteActivity(ctx, name, in).Get(ctx, &p)
	end, ran := endingOf(err, &p)
	switch {
	case len(p.States) == len(s.Hosts):
		return p, end
	case earlier != nil && !ran:
		return *earlier, end
	case end == unserved:
		return progress{States: strings.Repeat(string(notStarted), len(s.Hosts))}, end
	}
	return in.outset(), end
}

// endingOf reads an attempt's error, and reports whether tasks may have run. After a timeout it sets p to the last heartbeat.
func endingOf(err error, p *progress) (end ending, ran bool) {
	if err == nil && p.Interrupted {
		return interrupted, true
	}
	if err == nil {
		return concluded, true
	}
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		_ = timeout.LastHeartbeatDetails(p) // There may have been none.
		switch timeout.TimeoutType() {
		case enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
			return unserved, false
		case enums.TIMEOUT_TYPE_HEARTBEAT:
			return interrupted, true
		}
	}
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch refusal.Type() {
		case refusedError:
			return unserved, false
		case unresumableError:
			return unresumable, false
		case stoppedError:
			return interrupted, false
		}
	}
	return expired, true
}

// forgetJournals has the spent journals removed, now that the history has their slices' results.
func (r *rollout) forgetJournals(ctx workflow.Context) {
	var removals []workflow.Future
	for _, queue := range slices.Sorted(maps.Keys(r.spent)) {
		ctx := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: queue, ScheduleToCloseTimeout: time.Minute})
		removals = append(removals, workflow.ExecuteActivity(ctx, forgetActivity, r.spent[queue]))
	}
	for _, removal := range removals {
		if err := removal.Get(ctx, nil); err != nil {
			workflow.GetLogger(ctx).Warn("Journals were left behind", "Error", err)
		}
	}
}
