package engine

import (
	"slices"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// runStats is the owner of statistics that belong to no host.
const runStats = "_run"

type statName struct{ owner, name string }

func (t *turn) setStats(e result.SetStats, noLog bool) {
	owners := []string{runStats}
	if e.PerHost {
		owners = nil
		for _, h := range t.recipients("") {
			owners = append(owners, h.name)
		}
	}
	r := t.batch.run
	stats := value.Of(e.Stats).(*value.Dict)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stats == nil {
		r.stats = map[string]*value.Dict{}
		r.hiddenStats = map[statName]bool{}
	}
	for _, owner := range owners {
		own := r.stats[owner].Clone()
		for name, v := range stats.All() {
			if old, known := own.Get(name); known && e.Aggregate {
				v = aggregate(old, v)
			}
			own.Set(name, v)
			key := statName{owner, value.KeyText(name)}
			// A sum stays hidden if any part of it was.
			r.hiddenStats[key] = noLog || e.Aggregate && r.hiddenStats[key]
		}
		r.stats[owner] = own
	}
}

// withoutHiddenStats removes from recap what no_log keeps out of events.
func (r *run) withoutHiddenStats(recap *result.Recap) *result.Recap {
	for key, hidden := range r.hiddenStats {
		if !hidden {
			continue
		}
		delete(recap.Stats[key.owner], key.name)
		if len(recap.Stats[key.owner]) == 0 {
			delete(recap.Stats, key.owner)
		}
	}
	return recap
}

// aggregate adds v to old. Like Ansible, it keeps old if their types differ.
func aggregate(old, v any) any {
	switch old := old.(type) {
	case int:
		return sum(old, v)
	case float64:
		return sum(old, v)
	case string:
		return sum(old, v)
	case []any:
		more, _ := v.([]any)
		return slices.Concat(old, more)
	case *value.Dict:
		more, _ := v.(*value.Dict)
		return value.Merge(old, more)
	}
	return old
}

func sum[T int | float64 | string](old T, v any) T {
	more, _ := v.(T)
	return old + more
}
