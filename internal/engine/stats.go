package engine

import (
	"slices"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// runStats is the owner of statistics that belong to no host.
const runStats = "_run"

func (t *turn) setStats(e result.SetStats) {
	owners := []string{runStats}
	if e.PerHost {
		owners = nil
		for _, h := range t.recipients("") {
			owners = append(owners, h.name)
		}
	}
	r, stats := t.batch.run, value.Of(e.Stats).(*value.Dict)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stats == nil {
		r.stats = map[string]*value.Dict{}
	}
	for _, owner := range owners {
		own := r.stats[owner].Clone()
		for name, v := range stats.All() {
			if old, known := own.Get(name); known && e.Aggregate {
				v = aggregate(old, v)
			}
			own.Set(name, v)
		}
		r.stats[owner] = own
	}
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
