package engine

import (
	"slices"
)

// recordedRunner returns the index of the turn whose host has run a task for the others in an earlier run, or 0.
func (v *view) recordedRunner(turns []*turn) int {
	j := v.run.journal
	if j == nil {
		return 0
	}
	key := turns[0].info.Key
	runner := j.Runner(v.play.index, v.number, key)
	return max(slices.IndexFunc(turns, func(t *turn) bool {
		return t.member.name == runner || runner == "" && j.Awaits(v.play.index, t.member.name, key)
	}), 0)
}

// replays reports whether an earlier run has finished the host's next task, there or on a host that ran it for all.
func (v *view) replays(m *member) bool {
	j := v.run.journal
	return j != nil && (j.Awaits(v.play.index, m.name, m.key) || j.FinishedForAll(v.play.index, v.number, m.key))
}

// sharesTask reports whether one host runs the task of a step for all, if first is the step's first turn.
func (v *view) sharesTask(first *turn) bool {
	if v.run.journal.Rehearsing() {
		// The strategy may have let each host run it.
		return first.once && v.run.journal.Runner(v.play.index, v.number, first.info.Key) != ""
	}
	return first.once && !v.independent
}
