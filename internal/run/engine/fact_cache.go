package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/drover/drover/internal/run/factcache"
	"github.com/drover/drover/internal/template/jinja"
)

// factCache is a run's use of the facts that outlast it. A run with no cache has a nil one.
//
// A host's file is read once, when the run first needs the host's facts. What is not
// there, or cannot be used, only has to be gathered again, and so gives a warning at most.
type factCache struct {
	factcache.Cache
	paused  atomic.Bool // nothing is read, since the cache is yet to be flushed or the hosts may be fakes
	stubbed atomic.Bool // a task's result may be a stub's

	unflushed map[string]bool // hosts whose files could not be removed; it changes only while paused
}

func newFactCache(configured *factcache.Cache, vaults jinja.Vaults) *factCache {
	if configured == nil {
		return nil
	}
	c := &factCache{Cache: *configured, unflushed: map[string]bool{}}
	c.Vaults = vaults
	c.paused.Store(c.Flush)
	return c
}

func (c *factCache) load(host string) (map[string]any, error) {
	if c.unflushed[host] {
		return nil, nil
	}
	return c.Load(host)
}

// caches reports whether the run has a cache, and only real hosts and results.
func (r *run) caches() bool {
	return r.cache != nil && !r.cache.stubbed.Load() && r.inventory.enclosure.found.Load() == nil
}

// Stubbed implements ability.StubWatcher.
func (t *turn) Stubbed() {
	if c := t.batch.run.cache; c != nil {
		c.stubbed.Store(true)
	}
}

// recallFacts gives the play's hosts their cached facts, which decide whether it gathers any.
func (p *play) recallFacts(ctx context.Context) error {
	r := p.run
	if !r.caches() {
		return nil
	}
	r.cache.paused.Store(true)
	p.findEnclosure(ctx)
	// The run that is resumed has flushed the cache already.
	if r.cache.Flush && r.caches() && !r.journal.Resumes() {
		for _, name := range append(r.inventory.hostNames(), "localhost") {
			err := r.cache.Clear(ctx, name)
			r.warnOfCache(name, err)
			if err != nil {
				r.cache.unflushed[name] = true
			}
		}
	}
	r.cache.Flush = false
	r.cache.paused.Store(false)
	r.varVersions.noteAll() // Reading a host's variables now brings its cached facts.
	for _, m := range p.members {
		if err := errors.Join(ctx.Err(), r.recall(m.host)); err != nil {
			return err
		}
	}
	return nil
}

// findEnclosure learns before the play's first task whether one of the program's connectors leads to fakes.
func (p *play) findEnclosure(ctx context.Context) {
	if !p.root.project().HasConnectors {
		return
	}
	for _, m := range p.members {
		// The host's first task reports any error.
		if s, err := p.scope(ctx, m.host, p.root, moment{}, p.run.warnAlone); err == nil {
			p.tryConnectors(m.host, p.root.source, s)
		}
	}
}

// recall gives h its cached facts, once. An error has aborted the run.
func (r *run) recall(h *host) error {
	if !r.caches() || r.cache.paused.Load() {
		return nil
	}
	var unused error
	h.facts.recalled.Do(func() {
		facts, err := r.cachedFacts(h.name)
		if _, fromJournal := errors.AsType[journalError](err); fromJournal || errors.Is(err, factcache.ErrCorrupt) {
			// As in Ansible: to go on could configure other hosts as if this one had no facts.
			h.facts.unreadable = fmt.Errorf("the cached facts of %s: %w", h.name, err)
			r.abort(h.facts.unreadable)
			return
		}
		unused = err
		h.facts.gathered.Store(facts[factcache.Gathered] == true)
		delete(facts, factcache.Gathered)
		h.facts.learn(facts)
		r.varVersions.noteFacts(facts)
	})
	r.warnOfCache(h.name, unused)
	return h.facts.unreadable
}

type journalError struct{ error }

// cachedFacts returns the facts that a host starts with, which in a resumed run are those of the first.
func (r *run) cachedFacts(host string) (map[string]any, error) {
	if r.journal == nil {
		return r.cache.load(host)
	}
	facts, noted, err := r.journal.Cached(host, func() map[string]any {
		// Their age does not count, and the journal tells of any that is lacking when it is used.
		ageless := factcache.Cache{Dir: r.cache.Dir, Prefix: r.cache.Prefix, Vaults: r.cache.Vaults}
		facts, _ := ageless.Load(host)
		return facts
	})
	if err != nil {
		return nil, journalError{err}
	}
	if noted {
		return facts, nil
	}
	facts, err = r.cache.load(host)
	r.journal.NoteCached(host, facts)
	return facts, err
}

// learnFacts adds to h's facts. gathered says that these are all that gathering gives.
func (t *turn) learnFacts(ctx context.Context, h *host, facts map[string]any, gathered bool) error {
	r := t.batch.run
	// A delegate's cached facts must not come later, and go over these.
	if err := r.recall(h); err != nil {
		return err
	}
	h.facts.learn(facts)
	r.varVersions.noteFacts(facts)
	if gathered {
		h.facts.gathered.Store(true)
	}
	if !t.changesCache() {
		return nil
	}
	all := map[string]any{}
	maps.Copy(all, facts)
	if gathered {
		all[factcache.Gathered] = true
	}
	r.warnOfCache(h.name, r.cache.Add(ctx, h.name, all))
	return nil
}

// clearFacts forgets the facts of the batch's hosts.
func (t *turn) clearFacts(ctx context.Context) {
	r := t.batch.run
	for _, h := range t.batch.hosts() {
		h.facts.clear()
		r.varVersions.noteAll()
		if t.changesCache() {
			r.warnOfCache(h.name, r.cache.Clear(ctx, h.name))
		}
	}
}

// changesCache is false for what is replayed, which would make old facts look fresh.
func (t *turn) changesCache() bool {
	r := t.batch.run
	return r.caches() && !t.info.Replayed && !r.journal.Rehearsing()
}

func (r *run) warnOfCache(host string, err error) {
	if err != nil {
		r.warnAlone(fmt.Sprintf("the fact cache has a problem with %s, and the run goes on: %v", host, err))
	}
}
