package scope

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/result"
)

// Running is an action under way, for the actions and steps that it calls.
type Running struct {
	// Action is the name of its task's action, as events have it.
	Action string
	// Become is the field of its task, which a wrapper may have set. Nil means the login.
	Become *connection.Become
	// DelegateFacts is the field of its task.
	DelegateFacts bool
	// Way is its target as the interceptors have left it. It is nil if there are none.
	Way *Way
	// Journal is its task or loop item as the run's journal knows it: see replay.Of.
	Journal any
	// Nester makes calls as parts of it: see authored.NesterOf.
	Nester any

	mu      sync.Mutex
	carried result.Outcome
}

// Carry keeps what a called action's outcome adds to that of the caller. On a nil Running it does nothing.
func (r *Running) Carry(out result.Outcome) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.carried = joined(r.carried, out)
}

// Add returns the action's own outcome with what has been carried since the last call.
func (r *Running) Add(out result.Outcome) result.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	out = joined(r.carried, out)
	r.carried = result.Outcome{}
	return out
}

// joined returns later with the changes, diffs, warnings, effects and prediction of earlier before its own.
func joined(earlier, later result.Outcome) result.Outcome {
	later.Changed = later.Changed || earlier.Changed
	later.Diffs = after(earlier.Diffs, later.Diffs)
	later.Warnings = after(earlier.Warnings, later.Warnings)
	later.Effects = after(earlier.Effects, later.Effects)
	later.Prediction = bothPredictions(earlier.Prediction, later.Prediction)
	return later
}

// bothPredictions returns what two outcomes predict together. Either may be nil.
func bothPredictions(earlier, later *result.Prediction) *result.Prediction {
	if earlier == nil || later == nil {
		return cmp.Or(earlier, later)
	}
	return &result.Prediction{
		Unknown:  earlier.Unknown || later.Unknown,
		Commands: slices.Concat(earlier.Commands, later.Commands),
		Question: strings.Trim(earlier.Question+"\n"+later.Question, "\n"),
	}
}

// after appends later to earlier, which is the caller's own. It never writes to later's array.
func after[T any](earlier, later []T) []T {
	if len(earlier) == 0 {
		return slices.Clip(later)
	}
	return append(earlier, later...)
}

// Within returns a scope for the request of an action that is under way.
func (s *Scope) Within(r *Running) *Scope {
	inner := *s
	inner.running = r
	return &inner
}

// Running returns what Within was given, or nil.
func (s *Scope) Running() *Running { return s.running }
