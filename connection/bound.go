package connection

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/safety/lifetime"
)

// enqueueLocked gives a new login its place among MaxLogins, or has it wait for one.
func (p *Pool) enqueueLocked(l *login) {
	if p.MaxLogins == 0 || p.placed < p.MaxLogins {
		p.placeLocked(l)
		return
	}
	p.totals.WaitCount++
	l.waitingSince = time.Now()
	l.waiting = p.queue.PushBack(l)
	p.watchQueueLocked()
}

func (p *Pool) dequeueLocked(l *login) {
	if l.waiting != nil {
		p.totals.WaitDuration += time.Since(l.waitingSince)
		p.queue.Remove(l.waiting)
		l.waiting = nil
		p.watchQueueLocked()
	}
}

// placeLocked lets l dial, whether or not there is room.
func (p *Pool) placeLocked(l *login) {
	if l.placed || l.ended {
		return
	}
	p.dequeueLocked(l)
	l.placed = true
	p.placed++
	p.lastPlaced = time.Now()
	close(l.mayDial)
}

// admitLocked hands free places to the logins at the head of the queue, and
// closes as many idle ones as the rest need, or as the Pool has too many.
func (p *Pool) admitLocked() {
	if p.MaxLogins == 0 {
		return
	}
	for p.queue.Len() > 0 {
		next := p.queue.Front().Value.(*login)
		over := p.placed - p.MaxLogins
		if over >= p.MaxLogins || over >= 0 && !next.urgent {
			break
		}
		p.placeLocked(next)
	}
	for len(p.idle) > 0 && p.placed-p.closing+p.queue.Len() > p.MaxLogins {
		p.totals.MaxLoginsClosed++
		p.endLocked(p.victimLocked())
	}
}

// wantLocked notes that b is about to use l.
func (p *Pool) wantLocked(ctx context.Context, b *binding, l *login) {
	if p.MaxLogins == 0 {
		return
	}
	if !b.ended {
		if b.wants == nil {
			b.task = lifetime.TaskOf(ctx)
			b.since = time.Now()
			p.leases[b.task] = append(p.leases[b.task], b)
		}
		b.wants = l
	}
	if l.waiting != nil && len(p.heldLocked(ctx, b)) > 0 {
		p.hurryLocked(l)
	}
	p.admitLocked()
}

// heldLocked returns the logins that b, its task and the tasks that wait for that one hold.
func (p *Pool) heldLocked(ctx context.Context, b *binding) []*login {
	held := slices.Clone(b.logins)
	for task := lifetime.TaskOf(ctx); task != nil; task = task.Outer {
		for _, lease := range p.leases[task] {
			held = append(held, lease.logins...)
		}
	}
	return slices.DeleteFunc(held, func(l *login) bool { return l.ended })
}

// hurryLocked puts l ahead of the logins that are not urgent, and lets it have a place
// beyond MaxLogins. What it would wait for may be the end of its own task.
func (p *Pool) hurryLocked(l *login) {
	if l.urgent {
		return
	}
	p.queue.MoveBefore(l.waiting, p.firstInTurnLocked().waiting)
	l.urgent = true
}

// firstInTurnLocked returns the login that has waited longest of those that are not urgent, or nil.
func (p *Pool) firstInTurnLocked() *login {
	for e := p.queue.Front(); e != nil; e = e.Next() {
		if l := e.Value.(*login); !l.urgent {
			return l
		}
	}
	return nil
}

// unwantLocked undoes wantLocked.
func (p *Pool) unwantLocked(b *binding) {
	if b.wants == nil {
		return
	}
	p.leases[b.task] = slices.DeleteFunc(p.leases[b.task], func(other *binding) bool { return other == b })
	if len(p.leases[b.task]) == 0 {
		delete(p.leases, b.task)
	}
	b.wants = nil
	b.task = nil
}

// gaveUp returns the error of a caller whose context has ended while l was not ready.
func (p *Pool) gaveUp(ctx context.Context, l *login) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.waiting == nil {
		return ctx.Err()
	}
	return fmt.Errorf("waiting for room in the connection pool, whose MaxLogins is %d: %w", p.MaxLogins, ctx.Err())
}
