package engine

import (
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/value"
)

// store is a layer of variables that other hosts may read while it changes.
type store struct {
	mu   sync.RWMutex
	vars value.Dict
	// doubtful has, in a dry run, the variables that rest on a task which could not be predicted.
	doubtful map[string]doubt
}

func (s *store) Var(name string) (any, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.vars.GetString(name)
}

func (s *store) Names() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return scope.Dict{Dict: &s.vars}.Names()
}

func (s *store) update(vars *value.Dict) { s.overlay(vars, false) }

func (s *store) overlay(vars *value.Dict, merge bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vars.Overlay(vars, merge)
}

const factsVar = "ansible_facts"

// factStore holds ansible_facts and the facts that are variables too.
type factStore struct {
	store
	gathered atomic.Bool // by a play or by gather_facts; setup may have taken only a few

	recalled   sync.Once // from the cache
	unreadable error     // set only within recalled
}

func (s *factStore) Var(name string) (any, bool) {
	v, ok := s.store.Var(name)
	// ansible_facts is defined even before any are gathered.
	if !ok && name == factsVar {
		return value.NewDict(), true
	}
	return v, ok
}

func (s *factStore) Names() []string { return append(s.store.Names(), factsVar) }

func (s *factStore) learn(learned map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, _ := s.vars.GetString(factsVar)
	old, _ := known.(*value.Dict)
	all, injected := factvars.Merge(old, learned)
	s.vars.Update(injected)
	s.vars.Set(factsVar, all)
}

func (s *factStore) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vars = value.Dict{}
	s.gathered.Store(false)
}
