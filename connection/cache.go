package connection

import (
	"context"
	"io"
	"sync"

	"github.com/drover/drover/internal/safety/contain"
)

// A cache holds things that are slow to open and must be closed. Concurrent
// callers share one open, which lasts as long as any of them still waits.
// Failures are not kept. The zero value is ready for use.
type cache[T io.Closer] struct {
	mu      sync.Mutex
	entries map[any]*entry[T]
	closed  error
	work    sync.WaitGroup // opens, and closes in the background
}

type entry[T io.Closer] struct {
	ready   chan struct{}
	cancel  context.CancelFunc
	waiters int
	opened  bool // value is set, and the cache owns it
	value   T
	err     error
}

// get returns the value under key, opening it if there is none.
func (c *cache[T]) get(ctx context.Context, key any, open func(context.Context) (T, error)) (none T, _ error) {
	c.mu.Lock()
	e := c.entries[key]
	switch {
	case c.closed != nil:
		defer c.mu.Unlock()
		return none, c.closed
	case e != nil && e.opened:
		defer c.mu.Unlock()
		return e.value, nil
	case ctx.Err() != nil:
		defer c.mu.Unlock()
		return none, ctx.Err()
	case e == nil:
		e = c.startLocked(ctx, key, open)
	}
	e.waiters++
	c.mu.Unlock()
	select {
	case <-e.ready:
		return e.value, e.err
	case <-ctx.Done():
		c.leave(key, e)
		return none, ctx.Err()
	}
}

func (c *cache[T]) startLocked(ctx context.Context, key any, open func(context.Context) (T, error)) *entry[T] {
	e := &entry[T]{ready: make(chan struct{})}
	ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if c.entries == nil {
		c.entries = map[any]*entry[T]{}
	}
	c.entries[key] = e
	c.work.Go(func() {
		defer e.cancel()
		value, err := contain.Value(func() (T, error) { return open(ctx) })
		if !c.settle(key, e, value, err) && err == nil {
			_ = safeClose(value)
		}
	})
	return e
}

// settle records how an open ended, and reports whether it was still wanted.
func (c *cache[T]) settle(key any, e *entry[T], value T, err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(e.ready)
	switch {
	case c.entries[key] != e:
		e.err = errClosed
		return false
	case err != nil:
		e.err = err
		delete(c.entries, key)
	default:
		e.value, e.opened = value, true
	}
	return true
}

func (c *cache[T]) leave(key any, e *entry[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.waiters--; e.waiters == 0 && !e.opened && c.entries[key] == e {
		delete(c.entries, key)
		e.cancel()
	}
}

// discard closes, in the background, the value under key if same accepts it.
func (c *cache[T]) discard(key any, same func(T) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil && e.opened && same(e.value) {
		delete(c.entries, key)
		c.work.Go(func() { _ = safeClose(e.value) })
	}
}

// close closes every value at once and waits. From then on, get returns why.
func (c *cache[T]) close(why error) (first error) {
	c.mu.Lock()
	entries := c.entries
	c.entries, c.closed = nil, why
	errs := make(chan error, len(entries))
	for _, e := range entries {
		if e.cancel(); e.opened {
			c.work.Go(func() { errs <- safeClose(e.value) })
		}
	}
	c.mu.Unlock()
	c.work.Wait()
	for len(errs) > 0 && first == nil {
		first = <-errs
	}
	return first
}

// safeClose closes what may be a plugin's, where no task could recover.
func safeClose(c io.Closer) error { return contain.Brief(c.Close) }
