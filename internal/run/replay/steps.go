package replay

import (
	"errors"
	"slices"

	"github.com/drover/drover/result"
)

// A function of steps is called again in a resumed run, even if it had finished, since it
// may leave values in the program. Its finished steps get their results from the journal.
// A step is known by its definition, and by how many like it came before.

// function is what work knows of the function of steps that it runs. The work's lock guards it.
type function struct {
	calls    int
	seen     map[string]int // for numbered
	running  map[string]int // steps, by digest
	cleaned  bool           // a step has been cleanup
	blames   string
	stumbled bool // its last step has failed in this run
	relapsed bool // any has
}

// BeginSteps notes that the work calls a function of steps.
func (w *Work) BeginSteps() {
	for whole := w; whole != nil; whole = whole.loop() {
		whole.locked(func() { whole.calls = true })
	}
	var repeats bool
	w.locked(func() {
		w.function.calls++
		repeats = w.function.calls > 1
	})
	// What Retry may repeat may be repeated whole, so that it has all its attempts again.
	w.noteSteps(repeats)
}

func (w *Work) noteSteps(restart bool) {
	if !w.closed && w.Abandoned() == nil {
		r := w.record(kindSteps)
		r.Restart = restart
		w.j.noteContext(w.definition)
		_ = w.j.log.write(r, appended) // No step starts after an error.
	}
}

// StepCall is how a function asks for a step.
type StepCall struct {
	Cleanup   bool
	Cancelled bool // the function's context has ended
	Aside     bool // from another goroutine than the function's, so that the order of steps is chance
}

// Step returns the work of a step, of which the caller must call EndStep.
func (w *Work) Step(d *Definition, call StepCall) (*Work, error) {
	if err := w.Abandoned(); err != nil {
		return nil, err
	}
	var step *Work
	w.locked(func() {
		if w.function.seen == nil {
			w.function.seen = map[string]int{}
			w.function.running = map[string]int{}
		}
		step = w.part(numbered(w.function.seen, d.digest))
		// What followed that failure may be what deals with it, such as a rollback.
		if w.function.relapsed && step.Follows() && !w.past.overlaps {
			step.past = nil
			step.closed = w.closed
			step.repeats = true
		}
		step.about.Step = d.Name
		step.about.Overlaps = call.Aside || len(w.function.running) > 0
		step.about.Twin = w.function.running[d.digest] > 0
		w.function.running[d.digest]++
	})
	if err := w.admit(step, call.Cancelled); err != nil {
		w.EndStep(step)
		return nil, err
	}
	var stopped bool
	w.locked(func() {
		w.function.cleaned = w.function.cleaned || call.Cleanup
		stopped = call.Cancelled || w.function.stumbled
	})
	// The run may be killed before the function returns.
	if call.Cleanup && stopped && !step.Finished() {
		w.noteSteps(true)
	}
	return step, nil
}

// Follows reports whether the work is a step that had finished after its function's failure, and is replayed all the same.
func (w *Work) Follows() bool { return w.Finished() && w.past.follows }

// Repeats reports whether the work is such a step, and runs again since that failure has come again.
func (w *Work) Repeats() bool { return w.repeats }

// admit returns an error for a step that the function cannot have asked for in an earlier run.
func (w *Work) admit(step *Work, cancelled bool) error {
	if step.Finished() && w.past.twins == step.about.Step {
		return w.diverge("had run several steps %q at once, whose results cannot be told apart: give each a name or arguments of its own", w.past.twins)
	}
	if step.Finished() || w.past == nil {
		return nil
	}
	next := w.unmetStep()
	switch {
	case w.closed && (cancelled || !w.past.settled() || w.past.result.Ignored):
		return errors.New("the step is not run, since its task had ended in an earlier run")
	case cancelled, step.repeats, !w.closed && (step.past != nil || next == nil || w.past.overlaps):
		return nil
	case next == nil:
		return w.diverge("had finished the task %q, which now has the further step %q", w.definition.Name, step.about.Step)
	case next.step == step.about.Step:
		return w.diverge("had finished the step %q, which has changed", next.step)
	}
	return w.diverge("had finished the step %q, and the step %q is in its place now", next.step, step.about.Step)
}

// EndStep notes that a step of w is over.
func (w *Work) EndStep(step *Work) {
	if w == nil {
		return
	}
	digest := unnumbered(step.name())
	var failed bool
	step.locked(func() { failed = step.failed })
	w.locked(func() {
		w.function.stumbled = failed
		w.function.relapsed = w.function.relapsed || failed
		w.function.running[digest]--
		if w.function.running[digest] == 0 {
			delete(w.function.running, digest)
		}
	})
}

// name returns a part's name among its like.
func (w *Work) name() string { return w.about.Part[len(w.about.Part)-1] }

// EndSteps notes that the function has returned. failed says that it did not get to its end, and
// cause, which may be nil, is the step that kept it from that.
func (w *Work) EndSteps(failed bool, cause *Work) {
	var undone bool
	w.locked(func() {
		undone = failed && w.function.cleaned
		if cause != nil {
			w.function.blames = cause.name()
		}
	})
	if undone {
		w.noteSteps(true)
	}
}

// unmetStep returns the first finished step that the function has not asked for again, or nil.
func (w *Work) unmetStep() *entry {
	if w.past == nil || !w.past.function {
		return nil
	}
	i := slices.IndexFunc(w.past.parts, func(e *entry) bool { return e.result != nil && !e.follows && e.met.Load() != w.j.pass })
	if i < 0 {
		return nil
	}
	return w.past.parts[i]
}

func (w *Work) checkAllStepsMet() {
	var called bool
	w.locked(func() { called = w.function.calls > 0 })
	if left := w.unmetStep(); left != nil && called {
		_ = w.diverge("had finished the step %q, which its function no longer runs", left.step) // Abandoned has it.
	}
}

// PastSteps returns the results of the finished steps in the work, at any depth, in the order that they ended.
func (w *Work) PastSteps(origin result.Origin) ([]*Past, error) {
	steps := w.past.finishedSteps()
	slices.SortFunc(steps, func(a, b *entry) int { return a.last - b.last })
	all := make([]*Past, len(steps))
	for i, step := range steps {
		var err error
		if all[i], err = step.result.restore(origin, w.j.vaults); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (e *entry) finishedSteps() (steps []*entry) {
	for _, part := range e.parts {
		steps = append(steps, part.finishedSteps()...)
		if e.function && part.result != nil {
			steps = append(steps, part)
		}
	}
	return steps
}
