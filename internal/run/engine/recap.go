package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// recap sums up the run so far. What it returns shares nothing with the run.
func (r *run) recap() *result.Recap {
	all := r.inventory.known()
	r.mu.Lock()
	defer r.mu.Unlock()
	// No list is nil, since Only would take that for every host.
	recap := &result.Recap{
		Time: time.Now(), Hosts: map[string]result.Counts{},
		Failed: []string{}, Unreachable: []string{}, Unfinished: []string{},
	}
	for _, h := range all {
		if h.counts != (result.Counts{}) {
			recap.Hosts[h.name] = h.counts
		}
		switch h.state {
		case failed:
			recap.Failed = append(recap.Failed, h.name)
		case unreachable:
			recap.Unreachable = append(recap.Unreachable, h.name)
		case failedByOther, halted:
			recap.Unfinished = append(recap.Unfinished, h.name)
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(r.stats)) {
		if recap.Stats == nil {
			recap.Stats = map[string]map[string]any{}
		}
		recap.Stats[owner] = value.Plain(r.stats[owner]).(map[string]any)
	}
	if r.aborted != nil {
		recap.Aborted = r.secrets.Text(r.aborted.Error())
	}
	return recap
}
