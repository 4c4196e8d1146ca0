package hostfacts

import (
	"context"
	"maps"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/run/ability"
)

// ask is [Gather] for a connection that states its target's facts.
func ask(ctx context.Context, source ability.FactSource, chosen []collector, localDir string) (Facts, []string, error) {
	var subsets []string
	for _, c := range chosen {
		subsets = append(subsets, c.name)
	}
	stated, err := source.StateFacts(ctx, subsets, localDir)
	if err != nil {
		return nil, nil, err
	}
	h := &host{Answers: probe.Answers{}, facts: Facts{}}
	if !stated.Now.IsZero() {
		zone, _ := stated.Now.Zone()
		h.facts["date_time"] = dateTimeFacts(stated.Now, zone, zone)
	}
	if stated.Local != nil {
		for file, text := range stated.Local {
			h.Answers["fact "+file] = text
		}
		h.local()
	}
	maps.Copy(h.facts, stated.Facts)
	return h.facts, h.warnings, nil
}
