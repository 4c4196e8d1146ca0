package engine

import (
	"slices"

	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/value"
)

// A play runs on the hosts that it began with. Its variables follow the inventory all the same,
// as in Ansible: ansible_play_hosts and ansible_play_hosts_all gain each host that add_host
// changes, whatever its groups, until a refresh or the next batch matches the pattern again.

func (b *batch) addHost(add addition) error {
	changed, err := b.run.inventory.addHost(add)
	if changed {
		b.locked(func() {
			b.play.added = append(b.play.added, add.Name)
			b.play.version++
		})
	}
	return err
}

// matchAgain has the variables list the hosts that the play's pattern means now.
func (b *batch) matchAgain() error {
	names, err := b.play.matchNames(b.play.Hosts)
	if err == nil {
		names, err = b.run.narrow(names)
	}
	if err != nil {
		return err
	}
	b.locked(func() {
		b.play.matched = value.NewNames(names)
		b.play.added = nil
		b.play.version++
	})
	return nil
}

// playHosts is the layer that lists a play's hosts as they were when a step began.
// The lists are made only if a template reads them.
type playHosts struct {
	batch   *batch
	version int
	matched *value.Names
	added   []string

	all, play, share *value.Names // guarded by run.mu
}

func (r *playHosts) Var(name string) (any, bool) {
	switch name {
	case "ansible_play_hosts":
		return r.list(&r.play, r.stillInPlay), true
	case "ansible_play_batch", "play_hosts":
		return r.list(&r.share, r.stillInBatch), true
	case "ansible_play_hosts_all":
		if len(r.added) == 0 {
			return r.matched, true
		}
		return r.list(&r.all, r.everyone), true
	}
	return nil, false
}

func (r *playHosts) Names() []string {
	return []string{"ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts"}
}

// list returns *cached, after setting it to what names gives under run.mu.
func (r *playHosts) list(cached **value.Names, names func() []string) *value.Names {
	r.batch.run.mu.Lock()
	defer r.batch.run.mu.Unlock()
	if *cached == nil {
		*cached = value.NewNames(names())
	}
	return *cached
}

func (r *playHosts) everyone() []string {
	if len(r.added) == 0 {
		return slices.Clone(r.matched.Strings())
	}
	return hosts.Distinct(slices.Concat(r.matched.Strings(), r.added))
}

func (r *playHosts) stillInPlay() []string {
	p := r.batch.play
	return slices.DeleteFunc(r.everyone(), func(name string) bool {
		if i := p.everyone.Index(name); i >= 0 {
			return r.hasLeft(p.listed[i])
		}
		return p.run.inventory.host(name).state != active
	})
}

func (r *playHosts) stillInBatch() []string {
	names := make([]string, 0, len(r.batch.members))
	for _, m := range r.batch.members {
		if !r.hasLeft(m) {
			names = append(names, m.name)
		}
	}
	return names
}

// hasLeft is false for a host that left during the step, so that all its turns see the same.
func (r *playHosts) hasLeft(m *member) bool { return m.removed && m.removedAt <= r.version }
