package engine

import (
	"iter"

	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// groupsVar is the groups variable.
type groupsVar struct{ inventory *registry }

func (g groupsVar) Get(key any) (any, bool) {
	name, _ := key.(string)
	if members := g.inventory.members(name); members != nil {
		return members, true
	}
	return nil, false
}

func (g groupsVar) All() iter.Seq2[any, any] { return each(g, g.inventory.groupNames()) }

func (g groupsVar) Len() int { return len(g.inventory.groupNames()) }

// hostvarsVar is the hostvars variable: what each host has outside any play.
type hostvarsVar struct {
	play   *play
	reader *scope.Task // nil unless a dry run watches what it reads
}

func (v hostvarsVar) Get(key any) (any, bool) {
	name, _ := key.(string)
	r := v.play.run
	if !r.inventory.listed(name) {
		if !hosts.IsLocalhost(name) {
			return nil, false
		}
		name = r.inventory.controllerName(name)
	}
	h := r.inventory.host(name)
	if err := r.recall(h); err != nil {
		return jinja.Broken{Err: err}, true
	}
	s := make(stack, 0, 8)
	project := v.play.root.project()
	static := r.inventory.static(h, v.play.source.VarsDir)
	s.dicts(project.Shared, r.magic, r.extra)
	s.add(h.set.readBy(v.reader), h.weak.readBy(v.reader), v.play.factsOf(h), static.layer(name, project.MergeVars))
	return jinja.Scoped{Vars: otherHost{scope.Layers(s.combined(project.MergeVars)), v}}, true
}

func (v hostvarsVar) All() iter.Seq2[any, any] { return each(v, v.play.run.inventory.hostNames()) }

func (v hostvarsVar) Len() int { return len(v.play.run.inventory.members(hosts.All).Strings()) }

// otherHost lets a host's templates use hostvars without listing it among the
// host's variables, which would never end.
type otherHost struct {
	scope.Layers
	hostvars hostvarsVar
}

func (o otherHost) Var(name string) (any, bool) {
	if name == "hostvars" {
		return o.hostvars, true
	}
	return o.Layers.Var(name)
}

func each(m value.Mapping, keys []string) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for _, key := range keys {
			if v, ok := m.Get(key); ok && !yield(key, v) {
				return
			}
		}
	}
}

// HoldsScopes implements jinja.ScopedMapping.
func (hostvarsVar) HoldsScopes() {}
