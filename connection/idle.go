package connection

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/drover/drover/internal/safety/lifetime"
)

const (
	defaultMaxIdleTime = 5 * time.Minute
	// maxPerHost is how many logins under one host's name are kept, not counting those that have returned.
	maxPerHost = 4
	// maxReplaced is how many earlier keys a login remembers.
	maxReplaced = 32
	// maxPasswords is how many passwords for one become user a login outlasts.
	maxPasswords = 2
)

// claimLocked keeps l from going spare until ctx's run ends. A play may change the
// very password or server that it logged in with, and count on the login that it has.
func (p *Pool) claimLocked(ctx context.Context, l *login) {
	run := lifetime.RunOf(ctx)
	if run == nil || slices.Contains(l.runs, run) {
		return
	}
	if p.claims[run] == nil {
		if !run.AtEnd(func() { p.endClaims(run) }) {
			return
		}
		p.claims[run] = map[*login]struct{}{}
	}
	p.claims[run][l] = struct{}{}
	l.runs = append(l.runs, run)
}

func (p *Pool) endClaims(run *lifetime.Run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.claims[run] {
		l.runs = slices.DeleteFunc(l.runs, func(other *lifetime.Run) bool { return other == run })
		p.restLocked(l)
	}
	delete(p.claims, run)
}

// restLocked decides what becomes of l if it is idle and no run claims it.
func (p *Pool) restLocked(l *login) {
	if _, idle := p.idle[l]; !idle || len(l.runs) > 0 {
		return
	}
	if l.replaced {
		p.totals.ReplacedClosed++
		p.endLocked(l)
		return
	}
	p.spare[l] = struct{}{}
	if p.MaxIdleTime < 0 {
		return
	}
	var timer *time.Timer
	p.timers.Add(1)
	timer = time.AfterFunc(cmp.Or(p.MaxIdleTime, defaultMaxIdleTime), func() {
		defer p.timers.Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		// A lease may have taken the login while this waited for the mutex.
		if l.timer == timer {
			p.totals.MaxIdleTimeClosed++
			p.endLocked(l)
		}
	})
	l.timer = timer
}

// wakeLocked notes that l is idle no more.
func (p *Pool) wakeLocked(l *login) {
	delete(p.idle, l)
	delete(p.spare, l)
	if l.timer != nil && l.timer.Stop() {
		p.timers.Done()
	}
	l.timer = nil
}

// victimLocked returns an idle login to close, a spare one if there is any, or nil. Which is
// left to chance: tasks visit hosts in a cycle, so the least recently used is the next needed.
func (p *Pool) victimLocked() *login {
	for l := range p.spare {
		return l
	}
	for l := range p.idle {
		return l
	}
	return nil
}

// replaceLocked has l, whose dial has just worked, take over from the earlier logins
// that differ from it in their credentials alone. It also takes over from the oldest beyond
// maxPerHost, since a rotation may change the user, an option or a field of a program's own Dialer.
//
// Settings that come back after they were replaced were not rotated: the program has
// several in use. Such a login neither replaces nor is replaced, or each use would dial.
func (p *Pool) replaceLocked(l *login) {
	var earlier []*login
	for _, other := range p.current[l.host] {
		// A login that was evicted as it dialled may have a successor with its key.
		if other.key == l.key || other.conn == nil {
			continue
		}
		l.returned = l.returned || slices.Contains(other.replaces, l.key)
		if !other.returned && !other.replaced {
			earlier = append(earlier, other)
		}
	}
	if l.returned {
		return
	}
	slices.SortFunc(earlier, func(a, b *login) int { return cmp.Compare(b.number, a.number) })
	account := accountOf(l.key)
	kept := 1
	for _, other := range earlier {
		if kept < maxPerHost && accountOf(other.key) != account {
			kept++
			continue
		}
		l.replaces = append(l.replaces, other.replaces...)
		l.replaces = append(l.replaces, other.key)
		other.replaced = true
		p.restLocked(other)
	}
	l.replaces = l.replaces[max(len(l.replaces)-maxReplaced, 0):]
}
