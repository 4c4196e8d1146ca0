package engine

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/typed"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/result"
)

// noteResult writes res to the journal, if the run has one. The run is aborted if that fails, or if the
// task has differed from the journal. No rescue or ignore_errors may then take a failure for the task's own.
func (t *turn) noteResult(res *result.TaskResult) {
	if t.work == nil {
		return
	}
	r := t.batch.run
	end := replay.Ending{Hidden: t.hidden() || res.Task.NoLog, Extra: replay.Extra{
		Register: t.job.Task.Register,
		Fatal:    t.job.Task.AnyErrorsFatal,
		Repeats:  slices.ContainsFunc(res.Effects, isAgain),
		Notifies: t.owesNotice(),
	}}
	if t.within != nil {
		end.Unregistered = typed.Unregistered(t.within.returned.Data)
		end.Lacks = t.checkStorable(res)
	} else {
		lost := isLost(res) && !res.Ignored && (res.Status == result.Unreachable || t.rescuer == nil)
		end.Stops = lost || res.Status == result.Cancelled
	}
	if t.attempt != nil && end.Stops && res.Status == result.Failed {
		end.Undoes = t.attempt.block.key // The block gets all its attempts again.
	}
	if t.family.count.Load() > 0 || t.family.notified.Load() {
		t.batch.locked(func() { end.Notices = slices.Clone(t.member.notices) })
	}
	unwritten := r.workers.call(func() error { return t.work.End(res, end) })
	if err := t.work.Abandoned(); err != nil {
		r.abort(atPosition(&t.info, err))
		refuse(res, result.Cancelled, err)
	} else if unwritten != nil {
		r.abort(unwritten)
		if isLost(res) {
			refuse(res, result.Cancelled, unwritten)
		}
	}
}

// checkStorable says why a step that has just run cannot give its function the same result in a resumed run, or returns "".
func (t *turn) checkStorable(res *result.TaskResult) string {
	if why := t.work.Lacks(); why != "" {
		t.within.lacking = t.lacks(why)
		return why
	}
	if t.within.lost == nil || t.work.Finished() || infoOf(t.job.Task.Action).Reloads {
		return ""
	}
	why, err := contain.Value(func() (string, error) { return t.within.lost(res.Report, t.within.returned.Data), nil })
	if err != nil {
		why = err.Error()
	}
	if why != "" {
		t.batch.run.warnOfTask(t.origin(), fmt.Sprintf("this run cannot be resumed past the step %q: %s", t.info.Name, why))
	}
	return why
}

// lacks returns the error of a step whose result is not whole, or nil if there is no reason.
func (t *turn) lacks(why string) error {
	if why == "" {
		return nil
	}
	return fmt.Errorf("the result of the step %q is not known: %s", t.info.Name, why)
}

// owesNotice reports whether the task notifies its handlers for what it did in an earlier run.
func (t *turn) owesNotice() bool { return t.work.Notifies(t.step.task.ChangedWhen != nil) }

// notifyOwed notifies what the tasks of items had, which have left an include's list. The caller holds run.mu.
func (t *turn) notifyOwed() {
	for _, notice := range t.work.Owed() {
		// Its handler may have gone with the item.
		if t.batch.handlers.check(notice) == nil {
			t.member.notify(notice)
		}
	}
}

func isAgain(e result.Effect) bool {
	_, is := e.(again)
	return is
}
