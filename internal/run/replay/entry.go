package replay

import (
	"slices"
	"sync/atomic"

	"github.com/drover/drover/result"
)

// entry is what earlier runs have written about one task, loop item or step.
// Only met changes once the journal is read.
type entry struct {
	// A task has these. Its digest is that of its definition.
	play         int
	host, digest string
	batch        int // if it was run for a whole batch
	// key is a task's key, or the name of a part among its like.
	key  string
	step string // a step's name in events

	result *stored
	begun  bool   // it may have changed something, of which there is no result
	job    string // the async job that it began as
	// first and last are the numbers of its first record since it was last void, and of its result.
	first, last int

	parts    []*entry // in the order of their first records
	partsBy  map[string]*entry
	function bool   // its parts are steps
	overlaps bool   // some of those ran at once
	twins    string // names steps that did, and cannot be told apart
	restart  bool   // they have to begin again, unless it has gone well

	move   *Move // not nil if it is no work but a move
	listed bool  // in its host's order

	// met is the last pass in which work has claimed it.
	met atomic.Int32
}

// claim reports whether the entry was still free in this pass.
func (e *entry) claim(pass int32) bool { return e.met.Swap(pass) != pass }

func (e *entry) part(name string) *entry {
	if e == nil {
		return nil
	}
	return e.partsBy[name]
}

// note applies a record about the entry, or about a part of it. number rises with each record.
func (e *entry) note(r *record, part []string, number int) {
	if e.first == 0 {
		e.first = number
	}
	if len(part) > 0 {
		e.overlaps = e.overlaps || r.Overlaps && len(part) == 1
		if r.Twin && len(part) == 1 {
			e.twins = r.Step
		}
		e.addPart(part[0]).note(r, part[1:], number)
		return
	}
	if r.Step != "" {
		e.step = r.Step
	}
	switch r.Kind {
	case kindStart:
		e.result = nil
		e.begun = true
		e.job = r.Job
	case kindSteps:
		e.function = true
		e.restart = e.restart || r.Restart
	case kindResult:
		e.result = r.Result
		e.last = number
		e.begun = e.begun && r.Result.Unsure
	}
}

func (e *entry) addPart(name string) *entry {
	part := e.partsBy[name]
	if part == nil {
		if e.partsBy == nil {
			e.partsBy = map[string]*entry{}
		}
		part = &entry{key: name}
		e.partsBy[name] = part
		e.parts = append(e.parts, part)
	}
	return part
}

// settled reports whether the entry has a result with which nothing is left to do.
func (e *entry) settled() bool { return e.result != nil && e.result.wentWell() }

// inFlight reports whether nobody knows what the entry has done. Work that has parts does all through those.
func (e *entry) inFlight() bool {
	return e != nil && e.begun && e.result == nil && !e.function && len(e.parts) == 0
}

// holdsAnything reports whether the entry would change what its work does.
func (e *entry) holdsAnything() bool {
	return e.result != nil || e.inFlight() || slices.ContainsFunc(e.parts, (*entry).holdsAnything)
}

// void forgets all results in the entry. What was in flight stays so.
func (e *entry) void() {
	e.result = nil
	e.first = 0
	e.restart = false
	for _, part := range e.parts {
		part.void()
	}
}

// reopen forgets the entry's own result, and those of the parts that have to run again with it.
func (e *entry) reopen() {
	ended := e.result
	e.result = nil
	switch {
	case e.restart:
		e.void()
	case e.function:
		e.reopenSteps(ended)
	default:
		for _, item := range e.parts {
			if !item.settled() {
				item.reopen()
			}
		}
	}
}

// reopenSteps has a function go on from the step that stopped it. ended is its result, or nil.
// A step that failed before that one stays, since the function has dealt with it.
func (e *entry) reopenSteps(ended *stored) {
	steps := slices.DeleteFunc(slices.Clone(e.parts), func(step *entry) bool { return step.first == 0 })
	slices.SortFunc(steps, func(a, b *entry) int { return a.first - b.first })
	from := len(steps)
	if ended != nil {
		if blamed := slices.Index(steps, e.part(ended.Blames)); blamed >= 0 {
			from = blamed
			voidAfter(steps, steps[blamed].last)
		} else if ended.Status == result.Failed {
			// The error is the function's own, so it rests on what the last steps saw.
			for ; from > 0 && steps[from-1].settled() && !steps[from-1].result.Changed; from-- {
				steps[from-1].void()
			}
		}
	}
	// Failures in a row are one attempt after another.
	for from > 0 && !steps[from-1].settled() {
		from--
	}
	for i, step := range steps {
		unanswered := step.result == nil || step.result.Status == result.Cancelled
		if unanswered || i >= from && !step.settled() {
			step.reopen()
		}
	}
}

// voidAfter voids the steps that began after a record, as those do that follow a failure under defer.
func voidAfter(steps []*entry, number int) {
	for _, step := range steps {
		if step.first > number {
			step.void()
		}
	}
}
