package engine

import (
	"context"
	"time"

	"github.com/drover/drover/result"
)

// batch is the hosts that go through a play together.
type batch struct {
	run     *run
	play    *play
	members []*member
	byName  map[string]*member

	// Guarded by run.mu.
	handlers  handlerSet
	playHosts *playHosts
	failures  int            // hosts that failed in this batch and have nothing left to do
	outbox    []result.Event // to publish once the lock is released
	warned    bool
	closed    bool
	lastBatch bool // the strategy has ended the run
}

func (p *play) newBatch(ctx context.Context, members []*member) (*batch, error) {
	b := &batch{run: p.run, play: p, members: members, byName: make(map[string]*member, len(members))}
	p.exposed.Store(p.ownRoles)
	handlers, err := p.newHandlers(ctx, p.root, "handlers", p.Handlers)
	if err != nil {
		return nil, err
	}
	b.handlers.add(handlers)
	root := &slot{}
	b.locked(func() {
		for _, m := range members {
			if m.reported = m.removed; !m.removed {
				b.byName[m.name] = m
				m.seeking = p.run.seeking
				m.push(frame{section: inList, parent: p.root, tasks: p.program, base: root, keys: p.keys})
				b.advance(m)
			}
		}
	})
	return b, nil
}

// locked runs f under the run's lock, then publishes the events that it left.
func (b *batch) locked(f func()) {
	var events []result.Event
	func() {
		b.run.mu.Lock()
		defer b.run.mu.Unlock()
		f()
		events, b.outbox = b.outbox, nil
	}()
	for _, e := range events {
		b.run.publish(e)
	}
}

// redirect changes a host's course now or, if it is in a step, when that ends.
// change reports whether it moved the host.
func (b *batch) redirect(m *member, change func() bool) {
	if m.busy {
		m.redirects = append(m.redirects, change)
	} else if m.next != nil && change() {
		b.advance(m)
	}
}

// fail sends a host to its nearest rescue section or, failing that, out of the
// run by way of its always sections.
func (b *batch) fail(m *member, why hostState) {
	if m.rescuer() == nil {
		b.exclude(m, why)
	}
	m.unwind()
}

// exclude takes a host out of later plays and out of ansible_play_hosts.
func (b *batch) exclude(m *member, why hostState) {
	if m.state == active || why == unreachable || why == failed && m.state == failedByOther {
		m.state = why
	}
	if why != unreachable { // which may be forgiven, to go on from where it was
		m.disableRescue()
	}
	b.remove(m)
}

func (b *batch) remove(m *member) {
	if !m.removed {
		b.play.version++
		m.removed, m.removedAt = true, b.play.version
	}
}

// halt stops a host where it is.
func (b *batch) halt(m *member) bool {
	b.exclude(m, halted)
	m.stack = nil
	return true
}

// reportDone reports a host that has nothing left to do.
func (b *batch) reportDone(m *member) {
	if m.reported {
		return
	}
	m.reported = true
	if m.state == failed {
		b.failures++
	}
	status := [...]result.Status{
		active: result.OK, failed: result.Failed, unreachable: result.Unreachable, failedByOther: result.Cancelled, halted: result.Cancelled,
	}[m.state]
	b.outbox = append(b.outbox, &result.HostDone{Time: time.Now(), Host: m.name, Play: b.play.Name, Status: status})
}

// spreadFailure makes the failure of a task at slot every host's. rescuer is the list
// whose block rescues it, if any. peers took the same step.
func (b *batch) spreadFailure(at, rescuer *slot, peers []*turn) {
	inStep := make(map[*member]bool, len(peers))
	for _, t := range peers {
		if inStep[t.member] = true; !t.failed && t.member.state != unreachable {
			b.fail(t.member, failedByOther)
		}
	}
	at.fatal = rescuer != nil
	for _, m := range b.members {
		if !inStep[m] {
			b.redirect(m, func() bool { return b.failElsewhere(m, rescuer) })
		}
	}
}

// failElsewhere fails a host that is somewhere else in the play. If a block
// rescues the failure, hosts outside that block are left alone.
func (b *batch) failElsewhere(m *member, rescuer *slot) (moved bool) {
	switch {
	case m.state != active, rescuer != nil && !m.within(rescuer):
		return false
	case rescuer != nil:
		b.fail(m, failedByOther)
	case m.started:
		b.exclude(m, failedByOther)
		m.unwind()
	default:
		b.exclude(m, failedByOther)
		m.stack = nil
	}
	return true
}

// enforceMaxFailures stops the run once too many hosts have failed.
func (b *batch) enforceMaxFailures() {
	limit := b.play.MaxFailPercentage
	if limit == nil || b.run.stopped || float64(b.failures)*100 <= *limit*float64(len(b.members)) {
		return
	}
	b.run.stopped = true
	for _, m := range b.members {
		b.redirect(m, func() bool { return b.halt(m) })
	}
}

// haltUnstarted reports the hosts of batches that never began.
func (b *batch) haltUnstarted() {
	b.locked(func() {
		for _, m := range b.members {
			if !m.removed {
				b.exclude(m, halted)
				b.reportDone(m)
			}
		}
	})
}

// close reports hosts that the strategy left behind, and decides whether the run goes on.
func (b *batch) close() {
	b.locked(func() {
		b.closed = true
		lost := 0
		for _, m := range b.byName {
			if m.state != active {
				lost++
			}
		}
		b.run.stopped = b.run.stopped || b.lastBatch || lost == len(b.members)
		for _, m := range b.members {
			if m.next != nil {
				b.run.stopped = true
				b.exclude(m, halted)
				m.next, m.stack = nil, nil
				b.reportDone(m)
			}
		}
	})
}

func (b *batch) currentPlayHosts() *playHosts {
	if b.playHosts == nil || b.playHosts.version != b.play.version {
		b.playHosts = &playHosts{batch: b, version: b.play.version}
	}
	return b.playHosts
}
