package playbook

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file tells how filters, tests, lookups and vars plugins would be served.

// pluginsOf notes the plugins that a template at pos uses.
func (v *survey) pluginsOf(pos jinja.Pos, uses jinja.Uses) {
	for _, name := range uses.Filters {
		v.plugin(pos, "filter", name, v.env.HasFilter(name))
	}
	for _, name := range uses.Tests {
		v.plugin(pos, "test", name, v.env.HasTest(name))
	}
	for _, name := range uses.Lookups {
		v.plugin(pos, "lookup", name, v.hasLookup(name))
	}
}

func (v *survey) plugin(pos jinja.Pos, kind, name string, present bool) {
	v.judgeLater(func(ctx context.Context) {
		named := needKey{kind: kind, name: name}
		if _, known := v.plugins[named]; !known {
			v.plugins[named] = v.pluginNeed(ctx, kind, name, present)
		}
		v.add(pos, v.plugins[named])
	})
}

// noteVarsPlugins notes those of the vars plugins so far that would run. No task names one,
// so its place is its own file, or else the settings that enable it.
func (v *survey) noteVarsPlugins() {
	for _, name := range v.varsPlugins(context.Background()) {
		if !v.first(needKey{kind: "vars", name: name}) {
			continue
		}
		v.judgeLater(func(ctx context.Context) {
			need := v.pluginNeed(ctx, "vars", name, short(name) == hostGroupVars)
			if need.support == Native {
				return // Every playbook has drover's own.
			}
			file := cmp.Or(v.Config.File, "vars_plugins_enabled")
			if plugin, _ := v.finder.Plugin(ctx, helper.Vars, name, false); plugin != nil { // The need has the error.
				file = cmp.Or(plugin.File, file)
			}
			v.add(jinja.Pos{File: file}, need)
		})
	}
}

// pluginNeed says how a plugin is provided. It imports one that is written in Python.
func (v *survey) pluginNeed(ctx context.Context, kind, name string, present bool) needKey {
	native := needKey{kind, short(name), Native, ""}
	if v.supplies(kind, name) {
		return native
	}
	plugin, err := v.finder.Plugin(ctx, helper.Kind(kind), name, present)
	if plugin != nil {
		err = plugin.Load(ctx)
	}
	switch {
	case err != nil:
		return needKey{kind, name, Missing, withoutTraceback(err)}
	case plugin != nil:
		return needKey{kind, name, Controller, plugin.File}
	}
	return native
}

// withoutTraceback returns an error's own text, in one line.
func withoutTraceback(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\nTraceback")
	return strings.ReplaceAll(text, "\n", " ")
}

// supplies reports whether the program has a filter, test or lookup of a name, which beats one in Python.
func (v *survey) supplies(kind, name string) bool {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	switch kind {
	case "filter":
		return v.Filters[name] != nil
	case "test":
		return v.Tests[name] != nil
	case "lookup":
		return v.Lookups[name] != nil
	}
	return false
}
