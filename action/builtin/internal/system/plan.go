// Package system is what the packages below it share, which manage a target's accounts,
// packages and services. An action there decides, and notes what it changes in a [Plan].
// An interface of package ability does the work: the connection's own, or else one that runs a [Script].
package system

import (
	"fmt"

	"github.com/drover/drover/result"
)

// A Plan describes what brings an account or a service to its wanted state.
type Plan struct {
	// Before and After are the sides of the diff.
	Before, After string
	// Changed reports that a change has been noted.
	Changed  bool
	Warnings []string
}

// Note adds a change.
func (p *Plan) Note(what string, before, after any) {
	p.Changed = true
	p.Before += fmt.Sprintf("%s: %v\n", what, before)
	p.After += fmt.Sprintf("%s: %v\n", what, after)
}

// Warn adds a warning to the outcome.
func (p *Plan) Warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// Outcome reports the plan as made for the named thing.
func (p *Plan) Outcome(name string, data any) result.Outcome {
	out := result.Outcome{Changed: p.Changed, Data: data, Warnings: p.Warnings}
	if p.Changed {
		out.Diffs = []result.Diff{{BeforeName: name, AfterName: name, Before: p.Before, After: p.After}}
	}
	return out
}
