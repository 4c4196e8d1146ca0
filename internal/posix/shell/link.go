package shell

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A link shares one transport's streams among all the Clients stacked on it.
type link struct {
	limit   int // of streams; 0 means none
	maxIdle int
	fragile bool
	bg      sync.WaitGroup // every goroutine of the link
	edits   atomic.Int64   // commands that may have changed a watched file

	mu      sync.Mutex
	used    int
	all     map[*session]struct{}
	idle    []*session // oldest first
	helpers []*session // oldest first
	waiters []chan struct{}
}

// claim returns an idle shell of c if reuse allows, or else nil after reserving
// cost streams. While the link is full it closes idle shells and helpers, or waits.
func (l *link) claim(ctx context.Context, c *Client, reuse bool, cost int) (*session, error) {
	for {
		s, changed := l.tryClaim(c, reuse, cost)
		if changed == nil {
			return s, nil
		}
		select {
		case <-changed:
		case <-c.life.Done():
			return nil, c.Err()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *link) tryClaim(c *Client, reuse bool, cost int) (_ *session, changed chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := len(l.idle) - 1; reuse && i >= 0; i-- {
		if s := l.idle[i]; s.owner == c {
			l.idle = slices.Delete(l.idle, i, i+1)
			if s.usable() {
				return s, nil
			}
			s.close()
		}
	}
	if l.limit == 0 || l.used == 0 || l.used+cost <= l.limit {
		l.used += cost
		return nil, nil
	}
	l.evictLocked()
	changed = make(chan struct{})
	l.waiters = append(l.waiters, changed)
	return nil, changed
}

// evictLocked frees a stream. A shell goes before a helper, which takes longer to start.
func (l *link) evictLocked() {
	if len(l.idle) == 0 {
		l.evictHelperLocked()
		return
	}
	l.idle[0].close()
	l.idle = slices.Delete(l.idle, 0, 1)
}

func (l *link) wakeLocked() {
	for _, w := range l.waiters {
		close(w)
	}
	l.waiters = nil
}

// unreserve gives back streams that were never opened.
func (l *link) unreserve(cost int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used -= cost
	l.wakeLocked()
}

// makeRoom answers a refusal by the target, whose limit must be below ours. It
// reports whether any stream of ours could yet give way.
func (l *link) makeRoom(c *Client, reuse bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !reuse || !slices.ContainsFunc(l.idle, func(s *session) bool { return s.owner == c }) {
		l.evictLocked()
	}
	return len(l.all) > 0
}

// add starts s on streams already reserved.
func (l *link) add(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all[s] = struct{}{}
	if s.below != nil {
		s.below.session = s
	}
	s.start(&l.bg)
	if s.owner.life.Err() != nil {
		s.close()
	}
}

// release offers s to the next command.
func (l *link) release(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.below.wanted {
		s.close()
		return
	}
	s.untried = false
	l.idle = append(l.idle, s)
	if len(l.idle) > l.maxIdle {
		l.evictLocked()
	}
	l.wakeLocked()
}

// takeIdle returns the idle shells that match, for the caller to close.
func (l *link) takeIdle(match func(*session) bool) (taken []*session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = slices.DeleteFunc(l.idle, func(s *session) bool {
		if !match(s) {
			return false
		}
		taken = append(taken, s)
		return true
	})
	return taken
}

func (l *link) remove(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.all, s)
	l.idle = slices.DeleteFunc(l.idle, func(other *session) bool { return other == s })
	l.helpers = slices.DeleteFunc(l.helpers, func(other *session) bool { return other == s })
	l.used -= s.cost
	l.wakeLocked()
}

// stopStreams has the streamed commands of c, and of Clients stacked on it,
// killed while shells can still be had for that. It returns their sessions.
func (l *link) stopStreams(c *Client) (stopping []*session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.all {
		for owner := s.owner; s.streamed && owner != nil; owner = owner.below {
			if owner == c {
				l.bg.Go(func() { s.report(mark{err: errStopped}) })
				stopping = append(stopping, s)
			}
		}
	}
	return stopping
}

// closeEnded closes the sessions of Clients that have been closed, and returns all that are closing.
func (l *link) closeEnded() (ended []*session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.all {
		if s.owner.life.Err() != nil {
			s.close()
		}
		if closed(s.hungUp) {
			ended = append(ended, s)
		}
	}
	return ended
}
