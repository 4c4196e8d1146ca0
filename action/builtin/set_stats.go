package builtin

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

// SetStats records custom statistics, which the run's recap returns.
type SetStats struct {
	// Data may hold Template and Expr values.
	Data map[string]any `arg:"data,ordered"`
	// PerHost files the data under the host instead of the run.
	PerHost bool
	// Aggregate adds to earlier values. Nil means true.
	Aggregate *bool
}

// Info implements [action.ActionPlugin].
func (SetStats) Info() action.Info { return action.Info{Name: "set_stats", Check: true, Pure: true} }

// Returns implements [action.Typed].
func (SetStats) Returns() result.Outcome { return result.Outcome{} }

// Run implements [action.ActionPlugin].
func (s SetStats) Run(_ context.Context, req *action.Request) (result.Outcome, error) {
	stats, err := variables(req, s.Data)
	if err != nil {
		return result.Outcome{}, err
	}
	set := result.SetStats{Stats: stats, PerHost: s.PerHost, Aggregate: s.Aggregate == nil || *s.Aggregate}
	shown := map[string]any{"data": stats, "per_host": set.PerHost, "aggregate": set.Aggregate}
	return result.Outcome{Data: map[string]any{"ansible_stats": shown}, Effects: []result.Effect{set}}, nil
}
