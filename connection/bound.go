package connection

import (
	"context"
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
}

func (p *Pool) dequeueLocked(l *login) {
	if l.waiting != nil {
		p.totals.WaitDuration += time.Since(l.waitingSince)
		p.queue.Remove(l.waiting)
		l.waiting = nil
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
	close(l.mayDial)
}

// admitLocked hands free places to the logins that have waited longest, and
// closes as many idle ones as the rest need, or as the Pool has too many.
func (p *Pool) admitLocked() {
	if p.MaxLogins == 0 {
		return
	}
	for p.queue.Len() > 0 && p.placed < p.MaxLogins {
		p.placeLocked(p.queue.Front().Value.(*login))
	}
	for len(p.idle) > 0 && p.placed-p.closing+p.queue.Len() > p.MaxLogins {
		p.totals.MaxLoginsClosed++
		p.endLocked(p.victimLocked())
	}
}

// wantLocked notes that b is about to use l. If that makes two logins for the lease or
// for its task, none of them waits: what it would wait for may be the task's own end.
func (p *Pool) wantLocked(ctx context.Context, b *binding, l *login) {
	if p.MaxLogins == 0 {
		return
	}
	task := lifetime.TaskOf(ctx)
	if task != nil && b.task == nil && !b.ended {
		b.task = task
		p.leases[task] = append(p.leases[task], b)
	}
	b.wants = l

	leases := []*binding{b}
	for ; task != nil; task = task.Outer {
		leases = append(leases, p.leases[task]...)
	}
	another := func(other *login) bool { return other != nil && other != l && !other.ended }
	for _, lease := range leases {
		if another(lease.wants) {
			p.placeLocked(lease.wants)
			p.placeLocked(l)
		}
		if slices.ContainsFunc(lease.logins, another) {
			p.placeLocked(l)
		}
	}
	p.admitLocked()
}

// unwantLocked undoes wantLocked.
func (p *Pool) unwantLocked(b *binding) {
	b.wants = nil
	if b.task == nil {
		return
	}
	p.leases[b.task] = slices.DeleteFunc(p.leases[b.task], func(other *binding) bool { return other == b })
	if len(p.leases[b.task]) == 0 {
		delete(p.leases, b.task)
	}
	b.task = nil
}
