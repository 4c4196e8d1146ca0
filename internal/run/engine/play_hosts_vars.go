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
		b.play.setMatched(value.NewNames(names))
		b.play.added = nil
		b.play.version++
	})
	return nil
}

// setMatched makes names the hosts of the play's pattern.
func (p *play) setMatched(names *value.Names) {
	p.matched = names
	p.remaining = names
	for _, name := range names.Strings() {
		if p.hadLeft(name, p.version) {
			p.remaining = p.remaining.Without(name)
		}
	}
}

// hadLeft reports whether a host, which need not be a member, was out of the play at that version of it.
func (p *play) hadLeft(name string, version int) bool {
	i := p.everyone.Index(name)
	if i < 0 {
		return p.run.inventory.host(name).state != active
	}
	return p.listed[i].removed && p.listed[i].removedAt <= version
}

// stillIn returns the names of the members that have not left the play.
func stillIn(members []*member) *value.Names {
	names := make([]string, 0, len(members))
	for _, m := range members {
		if !m.removed {
			names = append(names, m.name)
		}
	}
	return value.NewNames(names)
}

// remove takes a host out of ansible_play_hosts, for the steps that begin from now on.
func (b *batch) remove(m *member) {
	if m.removed {
		return
	}
	b.play.version++
	m.removed = true
	m.removedAt = b.play.version
	b.play.remaining = b.play.remaining.Without(m.name)
	b.remaining = b.remaining.Without(m.name)
}

// restore undoes remove.
func (b *batch) restore(m *member) {
	b.play.version++
	m.removed = false
	b.play.remaining = b.play.remaining.Restoring(m.name)
	b.remaining = b.remaining.Restoring(m.name)
}

// currentPlayHosts returns the lists of hosts as they are now. Steps share them until a host leaves or returns.
func (b *batch) currentPlayHosts() *playHosts {
	p := b.play
	if b.playHosts != nil && b.playHosts.version == p.version {
		return b.playHosts
	}
	b.playHosts = &playHosts{play: p, version: p.version, all: p.matched, remaining: p.remaining, share: b.remaining, added: p.added}
	return b.playHosts
}

// playHosts is the layer that lists a play's hosts as they were when a step began.
type playHosts struct {
	play    *play
	version int
	share   *value.Names

	// The hosts that were added join the two lists only if a template reads them. Guarded by run.mu.
	all, remaining *value.Names
	added          []string
}

func (r *playHosts) Var(name string) (any, bool) {
	switch name {
	case "ansible_play_hosts":
		_, remaining := r.lists()
		return remaining, true
	case "ansible_play_batch", "play_hosts":
		return r.share, true
	case "ansible_play_hosts_all":
		all, _ := r.lists()
		return all, true
	}
	return nil, false
}

func (r *playHosts) Names() []string {
	return []string{"ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts"}
}

func (r *playHosts) lists() (all, remaining *value.Names) {
	r.play.run.mu.Lock()
	defer r.play.run.mu.Unlock()
	if len(r.added) > 0 {
		names := hosts.Distinct(slices.Concat(r.all.Strings(), r.added))
		r.all = value.NewNames(names)
		r.remaining = value.NewNames(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return r.play.hadLeft(name, r.version) }))
		r.added = nil
	}
	return r.all, r.remaining
}
