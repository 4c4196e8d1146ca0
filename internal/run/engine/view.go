package engine

import (
	"fmt"

	"github.com/drover/drover/internal/run/sealed"
	"github.com/drover/drover/result"
	"github.com/drover/drover/strategy"
)

// view is some hosts of a batch, as a strategy sees them. It implements strategy.Batch.
// Its own fields never change, so views of different hosts can step at once.
type view struct {
	sealed.Seal
	*batch
	hosts       []*member
	lineup      *lineup
	whole       bool // hosts is the whole batch
	final       bool // it runs the cleanup that the strategy left, even in a run that is aborted
	independent bool // one host's result or failure never becomes another's
}

// view returns the view of all hosts that were still in the play when the batch began.
func (b *batch) view() *view {
	v := &view{batch: b, lineup: new(lineup), whole: true}
	for _, m := range b.members {
		if b.byName[m.name] != nil {
			v.hosts = append(v.hosts, m)
		}
	}
	return v
}

func (v *view) Forks() int { return v.run.Forks }

func (v *view) Hosts() []string {
	return v.names(func(*member) bool { return true })
}

func (v *view) Failed() []string {
	return v.names(func(m *member) bool { return m.state != active && m.state != halted })
}

func (v *view) EndRun() {
	v.locked(func() { v.lastBatch = true })
}

func (v *view) names(keep func(*member) bool) []string {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	var names []string
	for _, m := range v.hosts {
		if keep(m) {
			names = append(names, m.name)
		}
	}
	return names
}

func (v *view) Only(hosts ...string) strategy.Batch {
	only := &view{batch: v.batch, lineup: new(lineup), independent: v.independent, final: v.final}
	// A view for each host of a large batch must not cost a pass over the batch.
	if v.whole && len(hosts) == 1 {
		if m := v.byName[hosts[0]]; m != nil {
			only.hosts = []*member{m}
		}
		return only
	}
	wanted := make(map[string]bool, len(hosts))
	for _, name := range hosts {
		wanted[name] = true
	}
	for _, m := range v.hosts {
		if wanted[m.name] {
			only.hosts = append(only.hosts, m)
		}
	}
	return only
}

func (v *view) Independent() strategy.Batch {
	own := *v
	own.independent = true
	if v.play.MaxFailPercentage != nil {
		v.warnOnce(&v.warned, "max_fail_percentage")
	}
	return &own
}

// warnOnce warns that a keyword has no effect, unless *warned, which run.mu guards, is set.
func (v *view) warnOnce(warned *bool, keyword string) {
	v.locked(func() {
		if !*warned {
			*warned = true
			msg := fmt.Sprintf("%s has no effect when hosts run independently, as under the free and host_pinned strategies", keyword)
			v.outbox = append(v.outbox, warning(result.Origin{}, msg))
		}
	})
}

func (v *view) Next() (result.TaskInfo, bool) {
	v.run.mu.Lock()
	defer v.run.mu.Unlock()
	m := v.inLine().first()
	if m == nil {
		return result.TaskInfo{}, false
	}
	info := v.describe(m)
	info.Replayed = v.replays(m)
	return info, true
}

// describe returns how events name the host's next task. The caller holds run.mu.
func (v *view) describe(m *member) result.TaskInfo {
	// Hosts at one slot share an ID. IDs rise in the order that slots are first reached.
	if m.at.id == 0 {
		v.run.lastID++
		m.at.id = v.run.lastID
	}
	info := m.next.info
	info.ID = m.at.id
	info.Key = m.key
	return info
}
