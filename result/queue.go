package result

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/safety/contain"
)

// A Handler receives a run's events, one at a time and in order. A slow handler
// slows the run. Its first error, panic or Goexit is returned by the run and stops
// no host; it goes on receiving events. A handler given to concurrent runs is
// called concurrently.
type Handler interface {
	// Handle processes e. ctx outlives the run's by a grace period.
	Handle(ctx context.Context, e Event) error
}

// On returns a Handler that calls f for events of type E, such as *TaskResult,
// and ignores the others. With E as [Event], f gets them all.
func On[E Event](f func(ctx context.Context, e E) error) Handler { return typed[E](f) }

type typed[E Event] func(context.Context, E) error

func (f typed[E]) Handle(ctx context.Context, e Event) error {
	if e, ok := e.(E); ok {
		return f(ctx, e)
	}
	return nil
}

// QueueOptions tunes a [Queue]. The zero value gives the defaults.
type QueueOptions struct {
	// Size is how many events may wait. The default is 1024.
	Size int
	// Grace is how long delivery goes on after cancellation. The default is 5 seconds.
	Grace time.Duration
}

// ErrUndelivered reports events that had not reached every handler when the
// grace period after a cancellation ran out.
var ErrUndelivered = errors.New("events were not delivered")

// Queue is a bounded, ordered queue from which one goroutine delivers each
// event to each handler in turn. It is safe for concurrent use.
type Queue struct {
	// A queue delivers until closing is closed and no event is left, which closes drained.
	// It gives up sooner if ctx ends, which is a grace period after the run's does.

	handlers []Handler
	events   chan Event
	ctx      context.Context // the handlers'
	cancel   context.CancelFunc
	drained  chan struct{}
	pending  atomic.Int64 // events that have not reached every handler

	closeOnce sync.Once
	closing   chan struct{}

	mu   sync.Mutex
	errs []error // the first of each handler
}

// NewQueue starts a queue. The caller must Close it.
func NewQueue(ctx context.Context, opts QueueOptions, handlers ...Handler) *Queue {
	q := &Queue{
		handlers: handlers,
		events:   make(chan Event, cmp.Or(max(opts.Size, 0), 1024)),
		drained:  make(chan struct{}),
		closing:  make(chan struct{}),
		errs:     make([]error, len(handlers)),
	}
	q.ctx, q.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go q.deliver(nil, 0)
	go q.expire(ctx, cmp.Or(opts.Grace, 5*time.Second))
	return q
}

// Publish queues e, waiting while the queue is full, but no longer than the
// grace period after cancellation. It must not be called after Close.
func (q *Queue) Publish(e Event) {
	// An event that is never queued stays pending, and so counts as undelivered.
	q.pending.Add(1)
	select {
	case q.events <- e:
	case <-q.ctx.Done():
	}
}

// Offer queues e if there is room, and reports whether there was. It must not be called after Close.
func (q *Queue) Offer(e Event) bool {
	q.pending.Add(1)
	select {
	case q.events <- e:
		return true
	default:
		q.pending.Add(-1)
		return false
	}
}

// Close waits until every event is delivered, or the grace period is over. It
// returns each handler's first error, and [ErrUndelivered] if events were left.
func (q *Queue) Close() error {
	q.closeOnce.Do(func() { close(q.closing) })
	select {
	case <-q.drained:
	case <-q.ctx.Done():
	}
	q.cancel()
	q.mu.Lock()
	defer q.mu.Unlock()
	err := errors.Join(q.errs...)
	if n := q.pending.Load(); n > 0 {
		err = errors.Join(err, fmt.Errorf("%d %w", n, ErrUndelivered))
	}
	return err
}

func (q *Queue) expire(run context.Context, grace time.Duration) {
	select {
	case <-run.Done():
	case <-q.ctx.Done():
		return
	}
	select {
	case <-time.After(grace):
		q.cancel()
	case <-q.ctx.Done():
	}
}

// deliver hands e, if it is not nil, to the handlers from first on, and then delivers the queue.
func (q *Queue) deliver(e Event, first int) {
	if e != nil {
		q.dispatch(e, first)
	}
	for q.ctx.Err() == nil {
		select {
		case e := <-q.events:
			q.dispatch(e, 0)
		case <-q.ctx.Done():
		case <-q.closing:
			// A select may choose this case while events still wait.
			if len(q.events) == 0 {
				close(q.drained)
				return
			}
		}
	}
}

func (q *Queue) dispatch(e Event, first int) {
	for i := first; i < len(q.handlers); i++ {
		if q.ctx.Err() != nil {
			return
		}
		q.handle(e, i)
	}
	q.pending.Add(-1)
}

// handle gives e to handler i. If that ends the goroutine, another takes over.
func (q *Queue) handle(e Event, i int) {
	returned := false
	defer func() {
		if !returned {
			q.fail(i, contain.ErrExited)
			go q.deliver(e, i+1)
		}
	}()
	err := contain.Panic(func() error { return q.handlers[i].Handle(q.ctx, e) })
	returned = true
	if err != nil {
		q.fail(i, err)
	}
}

func (q *Queue) fail(i int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.errs[i] == nil {
		q.errs[i] = fmt.Errorf("event handler %d: %w", i, err)
	}
}
