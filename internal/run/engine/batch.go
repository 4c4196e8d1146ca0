package engine

import (
	"context"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// batch is the hosts that go through a play together.
//
// Its methods that change a member are called with run.mu held, usually through locked.
type batch struct {
	ctx     context.Context // the run's, for the templates that a strategy reads
	run     *run
	play    *play
	number  int // in the play, from 1
	members []*member
	byName  map[string]*member // those that were still in the play when the batch began

	// Guarded by run.mu.
	handlers  handlerSet
	remaining *value.Names // the members that are still in the play
	playHosts *playHosts
	failures  int            // hosts that failed in this batch and have nothing left to do
	outbox    []result.Event // to publish once the lock is released
	warned    bool           // that max_fail_percentage has no effect
	lastBatch bool           // the strategy has ended the run
}

func (p *play) newBatch(ctx context.Context, members []*member, number int) (*batch, error) {
	b := &batch{ctx: ctx, run: p.run, play: p, number: number, members: members, byName: make(map[string]*member, len(members))}
	if len(p.added) > 0 {
		if err := b.matchAgain(); err != nil {
			return nil, err
		}
	}
	// Roles that an earlier batch included are not this one's.
	p.exposed.Store(p.ownRoles)
	brought, err := p.ownBroughtHandlers(ctx)
	if err != nil {
		return nil, err
	}
	handlers, err := p.newHandlers(ctx, p.root, "handlers", p.Handlers)
	if err != nil {
		return nil, err
	}
	b.handlers.add(brought)
	b.handlers.add(handlers)
	b.noteBatch()
	root := &slot{}
	b.locked(func() {
		b.remaining = stillIn(members)
		for _, m := range members {
			// A host that has left the play has no HostDone to send in this batch.
			m.reported = m.removed
			if m.removed {
				continue
			}
			b.byName[m.name] = m
			m.seeking = p.run.seeking
			m.push(frame{section: inList, parent: p.root, tasks: p.program, base: root, keys: p.keys})
			b.advance(m)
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
		events = b.outbox
		b.outbox = nil
	}()
	// Publishing waits for slow handlers, so it is done without the lock.
	for _, e := range events {
		b.run.publish(e)
	}
}

// redirect changes a host's course now or, if it is in a step, when that ends.
// change reports whether it moved the host.
func (b *batch) redirect(m *member, change func() bool) {
	if m.busy {
		m.redirects = append(m.redirects, change)
		return
	}
	if m.next == nil {
		return // It has finished the play.
	}
	// No change makes a host pass over a cleanup task.
	owed := m.cleaning()
	if change() && !owed {
		b.advance(m)
	}
}

// endPlayFor has the task of t leave a host nothing more to do in the play, without failing it.
func (b *batch) endPlayFor(t *turn, m *member) {
	b.redirectBy(t, m, true, func() bool {
		m.abandon(0)
		return true
	})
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
	if m.state == active && b.run.journal != nil {
		b.run.journal.NoteDone(b.play.index, m.name)
	}
	b.outbox = append(b.outbox, &result.HostDone{Time: time.Now(), Host: m.name, Play: b.play.Name, Status: m.state.status()})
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
	b.cleanUp()
	b.locked(func() {
		lost := 0
		for _, m := range b.byName {
			if m.state != active {
				lost++
			}
		}
		// As in Ansible, a batch that loses every host ends the run.
		if b.lastBatch || lost == len(b.members) {
			b.run.stopped = true
		}
		for _, m := range b.members {
			if m.next != nil {
				b.run.stopped = true
				b.exclude(m, halted)
				m.next = nil
				m.moved()
				b.reportDone(m)
			}
			// The play outlasts the batch, and must not keep the batch's slots and steps.
			m.stack = nil
			m.at = nil
			m.lineup = nil
		}
	})
}
