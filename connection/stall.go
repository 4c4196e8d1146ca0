package connection

import (
	"context"
	"slices"
	"time"

	"github.com/drover/drover/internal/safety/lifetime"
)

// stallPatience is how long logins wait for a place before the Pool looks into why.
const stallPatience = 5 * time.Second

// watchQueueLocked has the Pool look for a stall at intervals, for as long as any login waits.
func (p *Pool) watchQueueLocked() {
	if p.queue.Len() == 0 {
		if p.watcher != nil && p.watcher.Stop() {
			p.timers.Done()
		}
		p.watcher = nil
		return
	}
	if p.watcher != nil {
		return
	}
	var timer *time.Timer
	p.timers.Add(1)
	timer = time.AfterFunc(stallPatience, func() {
		defer p.timers.Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		// The queue may have emptied while this waited for the mutex.
		if p.watcher != timer {
			return
		}
		p.watcher = nil
		p.drainLocked()
		p.unblockLocked()
		p.watchQueueLocked()
	})
	p.watcher = timer
}

// drainLocked keeps new leases from the logins that only latecomers hold, who came after
// the first in turn. Leases that overlap could pass such a login on for ever.
func (p *Pool) drainLocked() {
	first := p.firstInTurnLocked()
	if first == nil || time.Since(first.waitingSince) < stallPatience {
		return
	}
	heldEarlier := map[*login]bool{}
	for _, leases := range p.leases {
		for _, b := range leases {
			for _, l := range b.logins {
				heldEarlier[l] = heldEarlier[l] || !b.since.After(first.waitingSince)
			}
		}
	}
	for l, earlier := range heldEarlier {
		if !earlier && !l.retired {
			p.totals.MaxLoginsClosed++
			p.retireLocked(l)
			p.draining[l] = struct{}{}
		}
	}
}

// drainingLocked returns the draining login of b's target if b or its task holds it, or else nil.
func (p *Pool) drainingLocked(ctx context.Context, b *binding, key any) *login {
	if len(p.draining) == 0 {
		return nil
	}
	for _, l := range p.heldLocked(ctx, b) {
		if _, draining := p.draining[l]; draining && l.host == b.target.Host && l.key == key {
			return l
		}
	}
	return nil
}

// unblockLocked gives one more place to a task that holds a login and waits for another, if
// the queue stands still. Its commands may be waiting for each other, as a listener does for its
// client. They may also just be slow, so each such place doubles the wait for the next.
func (p *Pool) unblockLocked() {
	if time.Since(p.lastPlaced) < stallPatience<<p.forced {
		return
	}
	holds := map[*lifetime.Task]bool{}
	for task, leases := range p.leases {
		if task != nil && slices.ContainsFunc(leases, (*binding).holdsLocked) {
			holds[task.Whole()] = true
		}
	}
	blocked := map[*login]bool{}
	for task, leases := range p.leases {
		for ; task != nil; task = task.Outer {
			for _, b := range leases {
				blocked[b.wants] = blocked[b.wants] || holds[task]
			}
		}
	}
	for e := p.queue.Front(); e != nil; e = e.Next() {
		if l := e.Value.(*login); l.urgent || blocked[l] {
			p.forced++
			p.placeLocked(l)
			return
		}
	}
}

// holdsLocked reports whether b holds a login that has not ended.
func (b *binding) holdsLocked() bool {
	return slices.ContainsFunc(b.logins, func(l *login) bool { return !l.ended })
}
