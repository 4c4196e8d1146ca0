package executor

import (
	"context"

	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// The engine writes and replays the results of tasks. This file does what only the executor can:
// it knows when an action is about to be called, and it has the items of a loop.

// noteStart puts on record that the action is about to be called. If it must not be, it returns the item's result.
func (w *work) noteStart(ctx context.Context) *result.TaskResult {
	if w.journal == nil {
		return nil
	}
	info := w.action.Info()
	if info.Reloads {
		w.journal.Reload()
	}
	if !replay.Acts(info) {
		return nil
	}
	out, settled, err := w.journal.Begin(ctx, w.origin())
	if !settled {
		return nil
	}
	return w.report(out, err)
}

// runItem returns the result of the i-th item, which is from the journal if the item is finished.
func (l *looper) runItem(ctx context.Context, i int, r *item) *result.TaskResult {
	if r.journal.Finished() {
		r.info.Replayed = true
		if !r.journal.Calls() && !r.journal.Reloaded() {
			return r.replay(ctx)
		}
	}
	if r.journal.InFlight() {
		r.journal.Label = l.label(i, r)
	}
	res := r.run(ctx)
	r.journal.EndItem(res, r.stamp().Rules)
	return res
}

// replay returns the result that an item had in an earlier run, and leaves the item as that run had it.
func (r *item) replay(ctx context.Context) *result.TaskResult {
	past, err := r.journal.Past(r.origin())
	if err != nil {
		return r.finish(ctx, verdict.Failure(err))
	}
	r.ran = true
	r.delegate = past.Delegate
	r.task.NoLog = past.Task.NoLog
	r.task.IgnoreErrors = past.Rules.IgnoreErrors
	r.task.IgnoreUnreachable = past.Rules.IgnoreUnreachable
	r.task.Notify = past.Rules.Notify
	return past.TaskResult
}
