package builtin

import (
	"cmp"
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// Meta steers the play. It is not counted in the recap. A control that affects
// the whole batch is decided by the first host's condition.
type Meta struct {
	Do result.Control `arg:"free_form,freeform,required"`
}

// Info implements [action.ActionPlugin].
func (m Meta) Info() action.Info {
	info := action.Info{Name: "meta", Check: true, Steers: cmp.Or(m.Do, result.Noop)} // Args may yet give Do.
	switch m.Do {
	case result.EndPlay, result.EndBatch, result.ClearFacts, result.ClearHostErrors, result.RefreshInventory:
		info.Once = true
	}
	return info
}

// Returns implements [action.Typed].
func (Meta) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (m Meta) Run(context.Context, *action.Request) (result.Outcome, error) {
	return result.Outcome{Effects: []result.Effect{m.Do}}, nil
}
