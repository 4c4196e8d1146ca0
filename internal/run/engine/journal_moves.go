package engine

import "github.com/drover/drover/internal/run/replay"

// One host's task can end the play for the others, or send them to a rescue section. Where
// hosts run at their own pace, how far each has got by then is chance, and a replay would come out
// otherwise. So each host's move is on record, and is made again at the same task of that host.
// The callers of these functions hold run.mu.

// moveBy returns change, by which the task of t moves m, so that it is on record and is not made twice.
func (b *batch) moveBy(t *turn, m *member, ends bool, change func() bool) func() bool {
	j := b.run.journal
	if j == nil {
		return change
	}
	// No finished task can follow a move that is not on record, so a rehearsal needs none of those.
	if t.info.Replayed && (j.Rehearsing() || t.work.KeepsCourse(m.name)) {
		return func() bool { return false }
	}
	return func() bool {
		if !change() {
			return false
		}
		b.noteMove(m, m.key, replay.Move{By: t.info.Key, Ends: ends})
		return true
	}
}

// redirectBy is redirect for a change that the task of t makes.
func (b *batch) redirectBy(t *turn, m *member, ends bool, change func() bool) {
	change = b.moveBy(t, m, ends, change)
	if !t.info.Replayed {
		b.redirect(m, change)
		return
	}
	// The earlier run may have stopped before it made the move. What the host had finished by then stands.
	m.lateMoves = append(m.lateMoves, change)
	b.makeLateMoves(m)
}

// makeLateMoves makes the moves of replayed tasks, once the host waits at its first task that is not finished.
func (b *batch) makeLateMoves(m *member) {
	if m.lateMoves == nil || m.busy || b.run.journal.AwaitsAny(b.play.index, m.name) {
		return
	}
	moves := m.lateMoves
	m.lateMoves = nil
	for _, change := range moves {
		b.redirect(m, change)
	}
}

func (b *batch) noteMove(m *member, key string, move replay.Move) {
	if j := b.run.journal; j != nil {
		j.NoteMove(b.play.index, m.name, key, move, m.state != active)
	}
}

// replayMoves makes the moves that the journal has for a host at the task with that key, and reports whether there were any.
func (b *batch) replayMoves(m *member, key string) (moved bool) {
	for b.run.journal != nil && m.state == active {
		move := b.run.journal.TakeMove(b.play.index, m.name, key)
		if move == nil {
			break
		}
		moved = true
		if move.Ends {
			m.abandon(0)
		} else {
			b.fail(m, failedByOther)
		}
	}
	return moved
}

// hadFinished reports whether an earlier run has finished the task with that key on the host, and this one has not got to it.
func (b *batch) hadFinished(m *member, key string) bool {
	return b.run.journal != nil && b.run.journal.Awaits(b.play.index, m.name, key)
}
