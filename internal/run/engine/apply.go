package engine

import (
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// apply makes a result part of the run's state, then publishes it.
func (t *turn) apply(res *result.TaskResult) {
	if isLost(res) && !res.Ignored {
		t.err = t.errorOf(res)
	}
	var events []result.Event
	t.batch.locked(func() {
		t.member.turns += count(t.attempt == nil) // A judge is none of the play's tasks.
		// What some items of a loop included still runs if the failure of others is ignored.
		if verdict.Succeeded(res) || res.Ignored {
			events = t.enter(res)
		}
		if verdict.Succeeded(res) {
			events = append(events, t.steer(res)...)
		}
		t.notifyOwed()
		t.record(res)
	})
	// A judge leaves the variables to describe the task that failed.
	if res.Rescued && (t.attempt == nil || !t.attempt.failed) {
		var task any
		// Arguments that cannot even be converted have failed the task already.
		_ = t.batch.run.workers.call(func() error {
			task = t.describeFailed()
			return nil
		})
		t.member.set.update(value.NewDict("ansible_failed_task", task, "ansible_failed_result", value.Of(res.Data)))
		t.batch.run.varVersions.note("ansible_failed_task", "ansible_failed_result")
	}
	t.announce(res, events)
}

// isLost reports whether a task failed or lost its host.
func isLost(res *result.TaskResult) bool {
	return res.Status == result.Failed || res.Status == result.Unreachable
}

// announce publishes events and then res, which is what ends a task for the handlers.
func (t *turn) announce(res *result.TaskResult, events []result.Event) {
	for _, e := range append(events, res) {
		t.batch.run.send(e, t.hidden() || res.Task.NoLog)
	}
}

// record counts the result and fails the host if need be. The caller holds run.mu.
func (t *turn) record(res *result.TaskResult) {
	m := t.member
	counts := &m.counts
	steers := res.Task.Kind == result.ControlTask
	t.done = res.Status != result.Cancelled
	reached := res.Status != result.Skipped && res.Status != result.Unreachable
	if role := t.step.source.Role; role != nil && reached && !t.info.Handler && !steers {
		m.ranIn(role.Key)
	}
	m.ran += count(res.Status != result.Skipped)
	lost := isLost(res)
	switch {
	case lost && !res.Ignored:
		t.recordFailure(res)
	case res.Status == result.Cancelled:
		t.batch.halt(m)
		t.done = true
	case steers, res.Steps > 0 && !lost:
		// A meta task is in no count, and steps have been counted for their task.
	case res.Status == result.Skipped:
		counts.Skipped++
	case t.info.Kind == result.IncludeTask:
		// Each inclusion counts as a task.
		counts.OK += len(inclusions(res)) + count(lost)
		counts.Ignored += count(lost)
	default:
		counts.OK++
		counts.Changed += count(res.Changed)
		counts.Ignored += count(lost)
	}
}

// recordFailure handles a failure or a lost link that is not ignored.
func (t *turn) recordFailure(res *result.TaskResult) {
	m := t.member
	t.failed = true
	m.lastFailure = t.err
	t.rescuer = m.rescuer()
	// A task that ran for all hosts has failed for all.
	t.fatal = t.shared || t.job.Task.AnyErrorsFatal
	switch {
	case res.Status == result.Unreachable:
		m.counts.Unreachable++
		m.causes = append(m.causes, t.cause())
		t.batch.lose(m)
		return
	case t.rescuer != nil:
		m.counts.Rescued++
		res.Rescued = true
	default:
		m.counts.Failed++
		m.causes = append(m.causes, t.cause())
	}
	t.batch.fail(m, failed)
}
