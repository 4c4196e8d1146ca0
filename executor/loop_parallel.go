package executor

import (
	"context"

	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/internal/safety/contain"
	"github.com/drover/drover/result"
)

// maxAhead bounds the finished items that wait, in memory, for an earlier one.
const maxAhead = 1024

// runTogether keeps up to Parallel items under way and records them in order.
func (l *looper) runTogether(ctx context.Context) {
	// Each started item has a channel in pending, in the order of the items.
	pending := make(chan chan finishedItem, max(maxAhead, l.Parallel))
	go l.startAll(ctx, pending)
	for done := range pending {
		finished := <-done
		l.record(finished.index, finished.item, finished.result)
	}
	if l.sum.count < len(l.items) {
		l.sum.cancelled = true
	}
}

// finishedItem is an item of a parallel loop that waits to be recorded.
type finishedItem struct {
	index  int
	item   *item
	result *result.TaskResult
}

// startAll starts the items, up to Parallel at once, until ctx ends. Then it closes pending.
func (l *looper) startAll(ctx context.Context, pending chan<- chan finishedItem) {
	defer close(pending)
	running := make(chan struct{}, l.Parallel)
	for i := range l.items {
		running <- struct{}{}
		if ctx.Err() != nil {
			return
		}
		done := make(chan finishedItem, 1)
		pending <- done
		r, own := l.newItem(i)
		go func() {
			var res *result.TaskResult
			// Deferred, so that an action which calls runtime.Goexit still gives a result.
			defer func() {
				if res == nil {
					res = r.finish(ctx, verdict.Failure(contain.ErrExited))
				}
				describeItem(res, own)
				done <- finishedItem{i, r, res}
				<-running
			}()
			res = l.runItem(ctx, i, r)
		}()
	}
}
