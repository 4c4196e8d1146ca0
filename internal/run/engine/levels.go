package engine

import (
	"slices"

	"github.com/drover/drover/executor"
	"github.com/drover/drover/internal/run/authored"
)

// A step is usually merged with its parent alone. This file has the two cases in which
// the levels around it are merged again from the start: other defaults, and another order.

// base returns the level under every play: the Runner's modes, and the defaults of a project, which may be nil.
func (r *run) base(project *authored.Project) merged {
	m := merged{source: &authored.Task{Place: authored.Place{Project: project}}}
	m.task.Check = switchOf(r.Check)
	m.task.Diff = switchOf(r.Diff)
	if project == nil {
		return m
	}
	defaults := &project.Defaults
	m.task.NoLog = defaults.NoLog
	m.task.AnyErrorsFatal = defaults.AnyErrorsFatal
	m.task.Timeout = defaults.Timeout
	m.source.As = defaults.As
	if defaults.BecomeFlags != "" {
		m.source.Keywords.Set(authored.BecomeFlags, defaults.BecomeFlags)
	}
	if defaults.Become {
		m.task.Become = new(defaults.As)
	}
	return m
}

func switchOf(on bool) executor.Switch {
	if on {
		return executor.On
	}
	return executor.Off
}

// levelsOf returns st and the levels around it as they were written, innermost first.
func levelsOf(st *step) (levels []*executor.Task) {
	for ; st != nil; st = st.parent {
		levels = append(levels, st.level)
	}
	return levels
}

// mergeLevels merges levels, innermost first, over a project's defaults. Those that
// yield go under all the others: among the dependencies of one import the inner wins,
// but those of an outer import beat those of an inner one.
func (r *run) mergeLevels(project *authored.Project, levels []*executor.Task) merged {
	var yielding, others, ofOneImport []*executor.Task // each has its weakest first
	for _, level := range levels {
		if authored.Of(level.Source).Yields {
			ofOneImport = slices.Insert(ofOneImport, 0, level)
			continue
		}
		yielding = append(yielding, ofOneImport...)
		ofOneImport = nil
		others = append(others, level)
	}
	slices.Reverse(others)
	m := r.base(project)
	for _, level := range slices.Concat(yielding, others) {
		m = inherit(m, level)
	}
	return m
}

// mergeYielding merges a block whose keywords count for less than those around it.
func (r *run) mergeYielding(parent *step, t *executor.Task) merged {
	own := authored.Of(t.Source)
	levels := slices.Insert(levelsOf(parent), 0, t)
	// Its keywords are among the levels, so all that is left of it is what it holds and where.
	block := &executor.Task{Block: t.Block, NoLog: hiddenByEntries(levels), Source: &authored.Task{Place: own.Place, Entry: own.Entry}}
	return inherit(r.mergeLevels(own.Project, levels), block)
}

// hiddenByEntries reports whether the yielding levels that open levels, innermost first,
// ask for no_log. What one of them hides stays hidden, whatever lies around it.
func hiddenByEntries(levels []*executor.Task) bool {
	for _, level := range levels {
		source := authored.Of(level.Source)
		if !source.Yields || slices.Contains(source.Cleared, authored.NoLog) {
			return false
		}
		if level.NoLog {
			return true
		}
	}
	return false
}
