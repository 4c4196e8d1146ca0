package replay

import (
	"errors"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/verdict"
	"github.com/drover/drover/result"
)

// After has f called once the work's result is written.
func (w *Work) After(f func()) {
	w.locked(func() { w.after = append(w.after, f) })
}

// Ending is what only the engine or a loop can tell of a result.
type Ending struct {
	Extra
	// Unregistered is what a step's result type has beyond the data.
	Unregistered map[string]any
	// Hidden says that no_log holds.
	Hidden bool
	// Stops says that the result takes the host out of the run.
	Stops bool
	// Undoes, if not empty, is the key of a block that then has to begin again.
	Undoes string
}

// End writes the work's result, unless it has one from an earlier run. A later call takes the place of this one.
func (w *Work) End(res *result.TaskResult, end Ending) error {
	if w == nil {
		return nil
	}
	defer w.callAfter()
	if verdict.Succeeded(res) {
		w.checkAllStepsMet()
	}
	if w.closed || w.j.Rehearsing() || w.Abandoned() != nil {
		return nil
	}
	w.list.note()
	r := w.record(kindResult)
	r.Stops = end.Stops
	r.Undoes = end.Undoes
	r.Result = w.store(res, end)
	w.j.noteContext(w.definition)
	return w.j.log.write(r, appended)
}

// EndItem is End for a loop item. One that has not begun is left out, since it can be evaluated
// again, unless its task reloads: then it has to come out as it did.
func (w *Work) EndItem(res *result.TaskResult, rules verdict.Rules, reloads bool) {
	var acted bool
	w.locked(func() { acted = w.begun || w.decided })
	if acted || reloads || w.closed {
		_ = w.End(res, Ending{Extra: Extra{Rules: rules}, Hidden: res.Task.NoLog}) // The task's own End has the error too.
	}
}

func (w *Work) store(res *result.TaskResult, end Ending) *stored {
	if end.Hidden {
		w.j.withholdYield(res)
	}
	s := w.j.storer(end.Hidden)
	own := s.store(res)
	own.Extra = end.Extra
	own.NoLog = end.Hidden
	if w.list != nil {
		own.Item = w.j.storer(end.Hidden || w.list.private).item(w.item)
	}
	own.Learned = w.j.log.seal == nil && w.j.secretsKnown() > w.known
	w.locked(func() {
		w.failed = res.Status == result.Failed || res.Status == result.Unreachable
		own.Reloads = w.reloads
		own.Calls = w.calls
		own.Blames = w.function.blames
		untouched := !w.reached && neverStarted(res.Err) && !w.InFlight()
		// A module that is not there cancels its task, but has certainly done nothing.
		_, unresolved := errors.AsType[*authored.MalformedError](res.Err)
		cut := res.Status == result.Cancelled && (!unresolved || w.reached || w.InFlight())
		own.Unsure = w.unsure || cut || res.Status == result.Unreachable && !untouched
	})
	if own.Reloads {
		own.Msg = ""
		return own
	}
	own.Data = s.data(res.Data)
	if end.Unregistered != nil {
		own.Unregistered = s.members(end.Unregistered)
	}
	if own.succeeded() {
		own.Effects = s.effects(res.Effects)
	}
	return own
}

func (w *Work) callAfter() {
	var after []func()
	w.locked(func() { after, w.after = w.after, nil })
	for _, f := range after {
		f()
	}
}

// Lacks says why the work's result is not whole, or returns "".
func (w *Work) Lacks() (why string) {
	w.locked(func() {
		if w.blank {
			why = "it was taken as done, and so has no result"
		}
	})
	return why
}
