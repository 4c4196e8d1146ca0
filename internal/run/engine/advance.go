package engine

import "github.com/drover/drover/internal/run/replay"

// advance finds the host's next task.
func (b *batch) advance(m *member) {
	defer m.moved()
	m.next = nil
	for len(m.stack) > 0 && (m.state != unreachable || m.cleaning()) {
		next := b.take(m)
		st := next.step
		switch {
		case st == nil:
			m.leave()
		case st.task.Block != nil:
			// A host runs a role once in a play, unless the role allows more.
			if role := st.enters(); role == nil || role.Repeatable || !m.roles[role.Key].done {
				m.enter(next, inTasks, false)
			}
			if len(st.task.Block.Cleanup) > 0 {
				b.run.mayCleanUp.Store(true)
			}
		case isImplicitFlush(st):
			b.flush(m, next.at, next.key)
		case !st.selected || b.passesOver(m, st):
			// The host goes past it, with no event.
		case b.replayMoves(m, next.key):
			// In an earlier run, another host's task has moved it from here.
		case next.at.fatal && !m.cleaning() && !b.hadFinished(m, next.key):
			// This task has failed for every host, before this one got to it.
			b.fail(m, failedByOther)
			b.noteMove(m, next.key, replay.Move{By: next.key})
		default:
			m.next = st
			m.at = next.at
			m.key = next.key
			b.makeLateMoves(m)
			return
		}
	}
	b.reportDone(m)
}

// take returns the next entry of the innermost list.
func (b *batch) take(m *member) entry {
	f := &m.stack[len(m.stack)-1]
	if f.section == inHandlers {
		return b.takeHandler(m, f)
	}
	if f.next == len(f.tasks) {
		return entry{}
	}
	i := f.next
	f.next++
	task := &f.tasks[i]
	at := f.base.child(i)
	// The host before this one has usually made the same step.
	if at.step == nil || at.step.level != task || at.step.parent != f.parent {
		at.step = b.play.newStep(f.parent, task)
	}
	return entry{at.step, at, f.keyOf(i), m.turns}
}

// passesOver reports whether st would gather facts needlessly, or comes before the task to start at.
func (b *batch) passesOver(m *member, st *step) bool {
	if b.play.gathers(st) {
		return b.play.source.GatherOnce && m.facts.gathered.Load()
	}
	if m.seeking && b.run.startsAt(st) {
		m.seeking = false
	}
	return m.seeking
}
