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
	roster    *roster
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

// order changes a host's course now or, if it is in a step, when that ends.
// change reports whether it moved the host.
func (b *batch) order(m *member, change func() bool) {
	if m.busy {
		m.orders = append(m.orders, change)
	} else if m.next != nil && change() {
		b.advance(m)
	}
}

// fail sends a host to its nearest rescue section or, failing that, out of the
// run by way of its always sections.
func (b *batch) fail(m *member, why fate) {
	if m.rescuer() == nil {
		b.condemn(m, why)
	}
	m.unwind()
}

// condemn takes a host out of later plays and out of ansible_play_hosts.
func (b *batch) condemn(m *member, why fate) {
	if m.fate == alive || why == unreachable || why == failed && m.fate == swept {
		m.fate = why
	}
	if why != unreachable { // which may be forgiven, to go on from where it was
		m.doom()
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
	b.condemn(m, halted)
	m.stack = nil
	return true
}

// retire reports a host that has nothing left to do.
func (b *batch) retire(m *member) {
	if m.reported {
		return
	}
	m.reported = true
	if m.fate == failed {
		b.failures++
	}
	status := [...]result.Status{
		alive: result.OK, failed: result.Failed, unreachable: result.Unreachable, swept: result.Cancelled, halted: result.Cancelled,
	}[m.fate]
	b.outbox = append(b.outbox, &result.HostDone{Time: time.Now(), Host: m.name, Play: b.play.Name, Status: status})
}

// sweep makes the failure of a task at slot every host's. rescuer is the list
// whose block rescues it, if any. peers took the same step.
func (b *batch) sweep(at, rescuer *slot, peers []*turn) {
	spared := make(map[*member]bool, len(peers))
	for _, t := range peers {
		if spared[t.member] = true; !t.failed && t.member.fate != unreachable {
			b.fail(t.member, swept)
		}
	}
	at.fatal = rescuer != nil
	for _, m := range b.members {
		if !spared[m] {
			b.order(m, func() bool { return b.sweepBystander(m, rescuer) })
		}
	}
}

// sweepBystander fails a host that is somewhere else in the play. If a block
// rescues the failure, hosts outside that block are left alone.
func (b *batch) sweepBystander(m *member, rescuer *slot) (moved bool) {
	switch {
	case m.fate != alive, rescuer != nil && !m.within(rescuer):
		return false
	case rescuer != nil:
		b.fail(m, swept)
	case m.started:
		b.condemn(m, swept)
		m.unwind()
	default:
		b.condemn(m, swept)
		m.stack = nil
	}
	return true
}

// enforceBudget stops the run once too many hosts have failed.
func (b *batch) enforceBudget() {
	limit := b.play.MaxFailPercentage
	if limit == nil || b.run.stopped || float64(b.failures)*100 <= *limit*float64(len(b.members)) {
		return
	}
	b.run.stopped = true
	for _, m := range b.members {
		b.order(m, func() bool { return b.halt(m) })
	}
}

// haltUnstarted reports the hosts of batches that never began.
func (b *batch) haltUnstarted() {
	b.locked(func() {
		for _, m := range b.members {
			if !m.removed {
				b.condemn(m, halted)
				b.retire(m)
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
			if m.fate != alive {
				lost++
			}
		}
		b.run.stopped = b.run.stopped || b.lastBatch || lost == len(b.members)
		for _, m := range b.members {
			if m.next != nil {
				b.run.stopped = true
				b.condemn(m, halted)
				m.next, m.stack = nil, nil
				b.retire(m)
			}
		}
	})
}

func (b *batch) currentRoster() *roster {
	if b.roster == nil || b.roster.version != b.play.version {
		b.roster = &roster{batch: b, version: b.play.version}
	}
	return b.roster
}
