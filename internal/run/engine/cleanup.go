package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// A host owes a block's Cleanup once it has begun a task of that block. However it then
// leaves the block, the cleanup list goes on its stack, and nothing takes it off again.
// Strategies step those tasks like any others. What is left when the strategy has
// returned, as after cancellation, the batch runs itself.

const defaultCleanupTimeout = 30 * time.Second

var errCleanupTime = errors.New("the time for cleanup ran out")

// outlasting returns a context that ends a grace period after ctx does, or when release is called.
func outlasting(ctx context.Context, grace time.Duration) (_ context.Context, release func()) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel(fmt.Errorf("%w after %v", errCleanupTime, grace))
		case <-longer.Done():
		}
	})
	return longer, func() {
		stop()
		cancel(nil)
	}
}

// deliveryContext returns the context of the run's queue. It ends with ctx, but not while
// cleanup may still publish: then it lasts until the plays are over or that time is.
func (r *run) deliveryContext(ctx context.Context) (_ context.Context, release func()) {
	delivery, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if r.mayCleanUp.Load() {
			<-r.cleanup.Done()
		}
		cancel()
	})
	return delivery, func() {
		stop()
		cancel()
	}
}

// owes reports whether f walks one of the other lists of a block whose Cleanup the host has to run.
func (m *member) owes(f frame) bool {
	return f.section < inCleanup && len(f.parent.task.Block.Cleanup) > 0 && m.turns > f.since
}

// owesCleanup reports whether the host has any cleanup to begin or to finish.
func (m *member) owesCleanup() bool { return m.cleaning() || slices.ContainsFunc(m.stack, m.owes) }

// cleaning reports whether the host is within a Cleanup list.
func (m *member) cleaning() bool { return m.outermostCleanup() != nil }

func (m *member) outermostCleanup() *frame {
	for i := range m.stack {
		if m.stack[i].section == inCleanup {
			return &m.stack[i]
		}
	}
	return nil
}

// abandon leaves the lists from the given depth inward, apart from the cleanup that they owe.
func (m *member) abandon(depth int) {
	left := slices.Clone(m.stack[depth:])
	m.stack = m.stack[:depth]
	for i, f := range left {
		switch {
		case f.section == inCleanup:
			m.stack = append(m.stack, left[i:]...)
			return
		case m.owes(f):
			m.enter(f.block(), inCleanup, false)
		}
	}
}

// cleanUp runs the cleanup of the hosts that the strategy has left in the play.
func (b *batch) cleanUp() {
	if !b.run.mayCleanUp.Load() {
		return
	}
	v := &view{batch: b, lineup: new(lineup), whole: true, final: true}
	b.locked(func() {
		for _, m := range b.members {
			if m.next == nil || m.busy || !m.owesCleanup() {
				continue
			}
			b.run.stopped = true
			b.redirect(m, func() bool {
				b.halt(m)
				return true
			})
			v.hosts = append(v.hosts, m)
		}
	})
	// Each host goes at its own pace, so that one which hangs does not use up the others' time.
	everyHost := strategy.Rolling{Window: len(v.hosts), MaxFailures: -1}
	_ = everyHost.Run(b.run.cleanup, v) // Hosts that it leaves behind are failed below.
	b.locked(func() {
		for _, m := range v.hosts {
			if m.next != nil {
				b.failCleanup(m)
			}
		}
	})
}

// failCleanup fails a host whose next task is cleanup that can no longer run.
func (b *batch) failCleanup(m *member) {
	err := fmt.Errorf("the cleanup of %s stopped before the task %q", m.name, m.next.info.Name)
	if cause := context.Cause(b.run.cleanup); cause != nil {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	b.outbox = append(b.outbox, warning(result.Origin{Host: m.name}, err.Error()))
	m.causes = append(m.causes, err)
	b.exclude(m, failed)
}
