package replay

import (
	"encoding/json"
	"slices"
	"strings"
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
	left         int // as in its records
	// key is a task's key, or the name of a part among its like.
	key  string
	step string // a step's name in events

	result  *stored
	item    json.RawMessage // of its last result
	begun   bool            // it may have changed something, of which there is no result
	failed  bool            // it has, the last time that it ended
	wrote   bool            // it has changed something, by a result that is void now
	dubious bool            // it has been in flight, other than as an async job
	job     string          // the async job that it began as
	// first and last are the numbers of its first record since it was last void, and of its result.
	first, last int

	parts    []*entry // in the order of their first records
	partsBy  map[string]*entry
	list     *storedList // nil unless its parts are a loop's items
	function bool        // its parts are steps
	overlaps bool        // some of those ran at once
	twins    string      // names steps that did, and cannot be told apart
	restart  bool        // they have to begin again, unless it has gone well
	follows  bool        // it is a step that began after the one that stopped its function had begun
	// undoneBy is the digest of a task that has changed something after this one stopped its host.
	undoneBy string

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
	case kindList:
		e.list = r.List
	case kindStart:
		e.result = nil
		e.failed = false
		e.follows = false
		e.begun = true
		e.job = r.Job
	case kindSteps:
		e.function = true
		e.restart = e.restart || r.Restart
	case kindResult:
		e.result = r.Result
		e.last = number
		e.item = r.Result.Item
		e.failed = r.Result.Status == result.Failed && !r.Result.Ignored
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
	return e.has(func(e *entry) bool { return e.result != nil || e.inFlight() })
}

// has reports whether is holds for the entry, which may be nil, or for a part of it at any depth.
func (e *entry) has(is func(*entry) bool) bool {
	return e != nil && (is(e) || slices.ContainsFunc(e.parts, func(part *entry) bool { return part.has(is) }))
}

// void forgets all results in the entry. What was in flight stays so.
func (e *entry) void() {
	e.wrote = e.wrote || e.result != nil && e.result.succeeded() && e.result.Changed
	e.result = nil
	e.follows = false
	e.dubious = e.dubious || e.inFlight() && e.job == ""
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
	e.dubious = e.dubious || e.inFlight() && e.job == ""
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
	from := e.blamed(steps, ended)
	// Like failures in a row are one attempt after another.
	for from > 0 && from < len(steps) && !steps[from-1].settled() && unnumbered(steps[from-1].key) == unnumbered(steps[from].key) {
		from--
	}
	for i, step := range steps {
		// A step that ran beside the one that is blamed may have failed with it.
		isConcerned := i >= from || from < len(steps) && step.last > steps[from].first
		switch {
		case step.result == nil, step.result.Status == result.Cancelled, isConcerned && !step.settled():
			step.reopen()
		case i > from:
			step.follows = true
		}
	}
}

// blamed returns the index of the step that stopped a function, or the number of its steps if none did.
func (e *entry) blamed(steps []*entry, ended *stored) int {
	if ended == nil {
		return len(steps)
	}
	if i := slices.Index(steps, e.part(ended.Blames)); i >= 0 {
		return i
	}
	if ended.Status != result.Failed {
		return len(steps)
	}
	// The error is the function's own, so it rests on what the last steps saw.
	end := len(steps)
	for ; end > 0 && steps[end-1].settled() && !steps[end-1].result.Changed; end-- {
		steps[end-1].void()
	}
	if end > 0 && !steps[end-1].settled() {
		return end - 1
	}
	return len(steps)
}

// isUnder reports whether a task is of that play, and its key has the prefix.
func (e *entry) isUnder(play int, prefix string) bool {
	return e.play == play && strings.HasPrefix(e.key, prefix)
}
