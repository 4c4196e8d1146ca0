package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/value"
)

// staticVars is what the inventory says of a host, for one version of it and one playbook folder.
type staticVars struct {
	version int
	playDir authored.VarsDir
	plugins int          // playDir's Version
	layers  scope.Layers // strongest first
	groups  []any        // group_names
	err     error
}

// static returns h's inventory variables, with those of the playbook's folder.
func (reg *registry) static(h *host, playDir authored.VarsDir) *staticVars {
	plugins := 0
	if playDir != nil {
		plugins = playDir.Version(reg.forPlugins.Ctx)
	}
	reg.mu.RLock()
	if known := h.static.Load(); known != nil && known.version == reg.version && known.playDir == playDir && known.plugins == plugins {
		reg.mu.RUnlock()
		return known
	}
	vars := &staticVars{version: reg.version, playDir: playDir, plugins: plugins, groups: []any{}}
	var groups []string
	for _, g := range reg.graph.GroupsOf(h.name) {
		groups = append(groups, g.Name)
		vars.add(g.Vars)
	}
	var own *value.Dict
	if entry := reg.graph.Host(h.name); entry != nil {
		own = entry.Vars
	} else if hosts.IsLocalhost(h.name) {
		own = implicitLocalhost()
	}
	reg.mu.RUnlock()

	// The folders are read from disk, so not under the lock. Two callers may both do it, and get the same.
	dirs := reg.source.VarsDirs
	if playDir != nil {
		dirs = append(slices.Clip(dirs), playDir)
	}
	vars.complete(reg, h.name, own, groups, dirs)
	h.static.Store(vars)
	return vars
}

// complete stacks the folders' variables in Ansible's order. groups starts with "all".
func (v *staticVars) complete(reg *registry, name string, own *value.Dict, groups []string, dirs []authored.VarsDir) {
	read := func(about authored.Entities) {
		about.Inventory = reg.readGraph
		about.Version = v.version
		for _, dir := range dirs {
			// The last is the playbook's if there is one, whose plugins serve the inventory's folders too.
			layers, err := dirs[len(dirs)-1].Read(reg.forPlugins, dir, about)
			v.add(layers...)
			v.err = cmp.Or(v.err, err)
		}
	}
	read(authored.Entities{Groups: groups[:1]})
	read(authored.Entities{Groups: groups[1:]})
	v.add(own)
	read(authored.Entities{Host: name})
	// They were added weakest first.
	slices.Reverse(v.layers)
	for _, group := range slices.Sorted(slices.Values(groups[1:])) {
		v.groups = append(v.groups, group)
	}
}

func (reg *registry) readGraph(read func(*hosts.Graph)) {
	reg.mu.RLock()
	defer reg.mu.RUnlock()
	read(reg.graph)
}

func (v *staticVars) add(layers ...*value.Dict) {
	for _, layer := range layers {
		if layer.Len() > 0 {
			v.layers = append(v.layers, scope.Dict{Dict: layer})
		}
	}
}

// inventoryVars is a host's staticVars as a layer, with the magic variables that name the host.
type inventoryVars struct {
	name string
	*staticVars
}

// layer returns v as the variables of the host of that name.
func (v *staticVars) layer(name string, merge bool) jinja.Vars {
	if !merge {
		return inventoryVars{name, v}
	}
	merged := *v
	merged.layers = scope.Layers{scope.Stack(v.layers, true)}
	return inventoryVars{name, &merged}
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
		// A file that cannot be read might have set any variable.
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
