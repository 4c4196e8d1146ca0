package replay

import (
	"slices"

	"github.com/drover/drover/result"
)

// Resumes reports whether an earlier run has got to the work, or has finished what it is a part of.
func (w *Work) Resumes() bool { return w != nil && (w.past != nil || w.closed) }

// Finished reports whether an earlier run has the work's result.
func (w *Work) Finished() bool { return w != nil && w.past != nil && w.past.result != nil }

// HadRun reports whether the work is finished, and had met its condition.
func (w *Work) HadRun() bool {
	return w.Finished() && (w.Calls() || w.Reloaded() || w.past.result.succeeded())
}

// Calls reports whether finished work has to be executed all the same, so that a function of steps is called.
func (w *Work) Calls() bool { return w.past.result.Calls }

// Reloaded reports whether finished work has to be executed all the same, since its result was not stored.
func (w *Work) Reloaded() bool { return w.past.result.Reloads }

// Past returns the result of work that is finished.
func (w *Work) Past(origin result.Origin) (*Past, error) {
	return w.past.result.restore(origin, w.j.vaults)
}

// Learned reports whether the run came to know a secret during finished work, and had no key to store it with.
func (w *Work) Learned() bool { return w.past.result.Learned }

// Outdated reports whether the task has been mended since it, or a part of it, finished.
func (w *Work) Outdated() bool {
	if !w.mended || w.Finished() {
		return w.mended && !w.Reloaded()
	}
	return slices.ContainsFunc(w.past.parts, func(part *entry) bool { return part.result != nil })
}

// UndoneBy names a task that has changed something after this one stopped its host, or else returns "".
func (w *Work) UndoneBy() string {
	if w.past == nil || w.j.past.definitions[w.past.undoneBy] == nil {
		return ""
	}
	return w.j.past.definitions[w.past.undoneBy].Name
}

// Notifies reports whether the work has to notify its handlers even if it changes nothing, since an earlier
// attempt has made its change, or may have. If its task is judged by changed_when, only the first counts.
func (w *Work) Notifies(judged bool) bool {
	if w.Finished() {
		return w.past.result.Notifies
	}
	return w != nil && w.past.has(func(e *entry) bool { return e.wrote || e.dubious && !judged })
}

// InFlight reports whether an earlier run began the work, and nobody knows how far that got.
func (w *Work) InFlight() bool { return w != nil && w.past.inFlight() }
