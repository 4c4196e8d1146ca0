package engine

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// hostState says whether a host still takes part in the run and, if not, why.
type hostState int8

const (
	active hostState = iota
	failed
	unreachable
	failedByOther // failed because another host did
	halted        // stopped short without failing
)

// host is what a run knows of one host across plays.
type host struct {
	name   string
	dialer connection.Dialer // guarded by the registry's lock

	set, weak store // from set_fact and register; from include_vars
	facts     factStore
	static    atomic.Pointer[staticVars]

	// Guarded by run.mu.
	counts result.Counts
	state  hostState
	causes []error // the errors behind its state; nil for a failure that had none
}

// store is a layer of variables that other hosts may read while it changes.
type store struct {
	mu   sync.RWMutex
	vars value.Dict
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

func (s *store) update(vars *value.Dict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vars.Update(vars)
}

const factsVar = "ansible_facts"

// factStore holds ansible_facts and the facts that are variables too.
type factStore struct {
	store
	gathered atomic.Bool // by a play or by gather_facts; setup may have taken only a few
}

func (s *factStore) Var(name string) (any, bool) {
	v, ok := s.store.Var(name)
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

// staticVars is what the inventory says of a host, for one version of it and one playbook folder.
type staticVars struct {
	version int
	playDir authored.VarsDir
	layers  scope.Layers // strongest first
	groups  []any        // group_names
	err     error
}

// static returns h's inventory variables, with those of the playbook's folder.
func (reg *registry) static(h *host, playDir authored.VarsDir) *staticVars {
	reg.mu.RLock()
	if known := h.static.Load(); known != nil && known.version == reg.version && known.playDir == playDir {
		reg.mu.RUnlock()
		return known
	}
	vars := &staticVars{version: reg.version, playDir: playDir, groups: []any{}}
	var groups []string
	for _, g := range reg.graph.GroupsOf(h.name) {
		groups = append(groups, g.Name)
		vars.add(g.Vars, nil)
	}
	var own *value.Dict
	if entry := reg.graph.Host(h.name); entry != nil {
		own = entry.Vars
	} else if hosts.IsLocalhost(h.name) {
		own = implicitLocalhost()
	}
	reg.mu.RUnlock()

	dirs := reg.source.VarsDirs
	if playDir != nil {
		dirs = append(slices.Clip(dirs), playDir)
	}
	vars.complete(h.name, own, groups, dirs)
	h.static.Store(vars)
	return vars
}

// complete stacks the folders' variables in Ansible's order. groups starts with "all".
func (v *staticVars) complete(name string, own *value.Dict, groups []string, dirs []authored.VarsDir) {
	for _, tier := range [][]string{groups[:1], groups[1:]} {
		for _, dir := range dirs {
			for _, group := range tier {
				v.add(dir.GroupVars(group))
			}
		}
	}
	v.add(own, nil)
	for _, dir := range dirs {
		v.add(dir.HostVars(name))
	}
	slices.Reverse(v.layers)
	for _, group := range slices.Sorted(slices.Values(groups[1:])) {
		v.groups = append(v.groups, group)
	}
}

func (v *staticVars) add(layer *value.Dict, err error) {
	if v.err == nil {
		v.err = err
	}
	if layer.Len() > 0 {
		v.layers = append(v.layers, scope.Dict{Dict: layer})
	}
}

// inventoryVars is a host's staticVars as a layer, with the magic variables that name the host.
type inventoryVars struct {
	name string
	*staticVars
}

func (v inventoryVars) Var(name string) (any, bool) {
	switch name {
	case "inventory_hostname":
		return v.name, true
	case "inventory_hostname_short":
		return shortName(v.name), true
	case "group_names":
		return v.groups, true
	}
	if v.err != nil {
		return jinja.Broken{Err: v.err}, true
	}
	return v.layers.Var(name)
}

func (v inventoryVars) Names() []string {
	return append(v.layers.Names(), "inventory_hostname", "inventory_hostname_short", "group_names")
}

func shortName(name string) string {
	if strings.Trim(name, "0123456789.") == "" {
		return name // an address has no short form
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}
