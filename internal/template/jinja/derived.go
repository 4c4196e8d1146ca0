package jinja

import (
	"fmt"
	"strings"
	"sync"
)

// A derived is the result of a template that is a variable, or a part of one.
type derived struct {
	trace
	rendering bool
	untraced  bool // it was not known to be worth tracing
	// frozen is what readers get, if isFrozen.
	frozen   any
	isFrozen bool
	// made is the result as it was rendered, whose memory counts. It is nil if an earlier render made it.
	made any
}

// result returns the value of t, which is worked out once in s, and not at all if the run has kept it.
func (s *scope) result(t *Template) any {
	if failure, ok := s.failedAhead[t]; ok {
		delete(s.failedAhead, t)
		s.spoil()
		return failure
	}
	d := s.results[t]
	switch {
	case d == nil:
		d = s.derive(t)
	case d.rendering:
		s.spoil()
		return &undefined{at: s.at, cause: fmt.Errorf("%w: recursive loop detected in template %q", errLimit, t.src)}
	default:
		s.wrapped()
	}
	if d.untraced && s.tracing() {
		t.traced.Store(true) // A costly variable depends on it.
	}
	if s.tracing() && d.spoiled && !d.untraced && d.isFrozen && s.isAnswer(d.frozen) {
		text := strings.Clone(d.frozen.(string)) // It may be a part of a long one.
		s.depend(dependency{kind: answerKind, template: t, value: text})
	} else {
		s.dependOnAll(&d.trace)
	}
	if d.isFrozen {
		return s.wrap(d.frozen)
	}
	return shallowCopy(d.made)
}

func (s *scope) derive(t *Template) *derived {
	if s.results == nil {
		s.results = map[*Template]*derived{}
	}
	d := &derived{rendering: true}
	d.scope = s
	s.results[t] = d
	s.spend(stepsPerTemplate)
	// Markup is known only to its render, whose lookups may give it to a template as a variable.
	d.untraced = !t.traced.Load() && !s.tracing()
	d.spoiled = d.untraced || s.Cache == nil || s.caller != nil && s.markup != nil
	before := s.steps // Checking what was kept may do a part of the work.
	if d.spoiled || !s.reuse(t, d, before) {
		s.renderDerived(t, d, before)
	}
	d.rendering = false
	if hasFailed(d.made) {
		d.spoiled = true
		delete(s.results, t) // it may have met a loop that a read from elsewhere does not
	}
	return d
}

func (s *scope) renderDerived(t *Template, d *derived, before int) {
	outer := s.trace
	defer func() { s.trace = outer }()
	s.trace = &d.trace
	d.made = s.render(t)
	if is[*undefined](d.made) {
		return
	}
	z := freezer{scope: s}
	d.frozen = z.freeze(d.made)
	d.isFrozen = !z.failed
	// The readers of what is not frozen share its members, and may change them.
	d.spoiled = d.spoiled || z.failed
	steps := s.steps - before
	if steps+z.members/itemsPerStep < keptFrom {
		return
	}
	t.traced.Store(true)
	if !d.spoiled {
		s.common().kept.add(t, &kept{s.Host, s.Env, d.dependencies, d.frozen, steps, z.bytes})
	}
}

// reuse fills in d from a result of an earlier render, if one holds.
func (s *scope) reuse(t *Template, d *derived, before int) bool {
	if !t.traced.Load() {
		return false
	}
	for _, k := range s.common().kept.find(t, s.Host) {
		if k == nil || k.env != s.Env {
			continue
		}
		if current, holds := s.recheck(k.dependencies); holds {
			s.spend(max(k.steps-(s.steps-before), 0)) // Whether a limit is reached must not depend on what was kept.
			d.dependencies = current
			d.frozen = k.frozen
			d.isFrozen = true
			return true
		}
	}
	return false
}

// A kept is a frozen result that later renders of the run may use. It never changes.
type kept struct {
	host         string
	env          *Env
	dependencies []dependency
	frozen       any
	steps, bytes int
}

const (
	keptFrom = 16 // steps; less is done again about as soon as it is checked
	// These bound the bytes of what is kept.
	maxLatest = maxMemory
	maxByHost = 64 << 20
	keptSize  = 1 << 10 // what each takes beside its value
)

// keptResults has the latest result of each template, which serves every host if it
// depends on none. A result that another host's has displaced is still kept for its own host.
type keptResults struct {
	mu             sync.RWMutex
	latest, byHost keptSet
}

type keptKey struct {
	template *Template
	host     string
}

type keptSet struct {
	all   map[keptKey]*kept
	bytes int
}

func (r *keptResults) find(t *Template, host string) [2]*kept {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return [2]*kept{r.latest.all[keptKey{template: t}], r.byHost.all[keptKey{t, host}]}
}

func (r *keptResults) add(t *Template, k *kept) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.latest.all[keptKey{template: t}]; last != nil && last.host != k.host {
		r.byHost.put(keptKey{t, last.host}, last, maxByHost)
	}
	r.byHost.remove(keptKey{t, k.host})
	r.latest.put(keptKey{template: t}, k, maxLatest)
}

// put makes room by dropping any of the others.
func (s *keptSet) put(key keptKey, k *kept, limit int) {
	if s.all == nil {
		s.all = map[keptKey]*kept{}
	}
	s.remove(key)
	s.bytes += keptSize + k.bytes
	for other := range s.all {
		if s.bytes <= limit {
			break
		}
		s.remove(other)
	}
	s.all[key] = k
}

func (s *keptSet) remove(key keptKey) {
	if k := s.all[key]; k != nil {
		s.bytes -= keptSize + k.bytes
		delete(s.all, key)
	}
}
