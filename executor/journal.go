package executor

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/run/replay"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/result"
)

// The engine writes and replays the results of tasks. This file does what only the executor can:
// it knows when an action is about to be called, and it has the items of a loop.

// begin puts on record that the action is about to be called. If it must not be, it returns what stands for the call.
func (w *work) begin(ctx context.Context) (*result.Outcome, error) {
	if w.journal == nil {
		return nil, nil
	}
	info := w.action.Info()
	if info.Reloads {
		w.journal.Reload()
	}
	if !replay.Acts(info) {
		return nil, nil
	}
	out, settled, err := w.journal.Begin(ctx, w.origin())
	if !settled {
		return nil, nil
	}
	return &out, err
}

// list returns the items of the task's loop.
func (r *item) list() (*replay.List, error) {
	items, err := r.items()
	unreadable := err != nil
	if unreadable && !r.journal.DoesWithoutList(err) {
		return nil, err
	}
	varies := func() bool {
		if unreadable || r.scope.Task().Looked.Load() {
			return true
		}
		again, _ := r.items()
		return jinja.Repr(again) != jinja.Repr(items)
	}
	// A label is how authors keep an item's passwords off the console.
	list, err := r.journal.List(replay.Given{Items: items, Private: r.task.Loop.Label != nil, Varies: varies})
	if err != nil {
		return nil, err
	}
	for _, remark := range list.Remarks {
		origin := r.origin()
		origin.Task.NoLog = false // It tells nothing of the items.
		r.job.Publish(&result.Warning{Origin: origin, Msg: fmt.Sprintf("the task %q on %s: %s", r.info.Name, r.job.Host, remark)})
	}
	return list, nil
}

// runItem returns the result of the i-th item, which is from the journal if the item is finished.
func (l *looper) runItem(ctx context.Context, i int, r *item) *result.TaskResult {
	if r.journal.Finished() {
		r.info.Replayed = true
	}
	if r.isReplayed() {
		if r.journal.Learned() {
			r.evaluate()
		}
		return r.replay(ctx)
	}
	if r.journal.InFlight() {
		r.journal.Label = l.label(i, r)
	}
	res := r.run(ctx)
	if r.journal != nil {
		r.journal.EndItem(res, r.stamp().Rules, l.whole.task.Action != nil && l.whole.task.Action.Info().Reloads)
	}
	return res
}

// isReplayed reports whether the journal has all of the item's result.
func (r *item) isReplayed() bool {
	return r.journal.Finished() && !r.journal.Calls() && !r.journal.Reloaded()
}

// learnAgain evaluates a task that is replayed, and runs nothing, so that the run knows its secrets as the earlier one did.
func (r *item) learnAgain() {
	if r.task.Loop == nil {
		r.evaluate()
		return
	}
	list, err := r.list()
	if err != nil {
		return // There is nothing to learn from.
	}
	l := r.newLooper(list)
	for i := range l.items {
		own, _ := l.newItem(i)
		own.evaluate()
	}
}

// evaluate works out the item's arguments, environment and credentials, and drops them and any error.
func (r *item) evaluate() {
	_ = contain.Call(func() error {
		if w, _ := r.prepare(); w != nil {
			w.bind()
			w.findWay()
		}
		return nil
	})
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
