package playbook

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file tells how filters, tests, lookups and vars plugins would be served.

// pluginsOf notes the plugins that a template at pos uses.
func (v *survey) pluginsOf(pos jinja.Pos, uses jinja.Uses) {
	for _, name := range uses.Filters {
		v.plugin(pos, "filter", name, v.env.HasFilter(name), slices.Contains(uses.AskedFilters, name))
	}
	for _, name := range uses.Tests {
		v.plugin(pos, "test", name, v.env.HasTest(name), slices.Contains(uses.AskedTests, name))
	}
	for _, name := range uses.Lookups {
		v.plugin(pos, "lookup", name, v.hasLookup(name), false)
	}
}

// plugin notes a use of a plugin. present says that drover has it, and asked that the template asks whether it exists.
func (v *survey) plugin(pos jinja.Pos, kind, name string, present, asked bool) {
	v.judgeLater(func(ctx context.Context) {
		named := needKey{kind: kind, name: name}
		if _, known := v.plugins[named]; !known {
			v.plugins[named] = v.pluginNeed(ctx, kind, name, present)
		}
		need := v.plugins[named]
		if asked && need.support == Missing {
			need.support = Unknown
			need.reason = "it is missing, but the template asks whether it exists: " + need.reason
		}
		v.add(pos, need)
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
	if err != nil && kind != "vars" {
		return v.absent(kind, name, err)
	}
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

// absent returns the need for a plugin or module that was not found.
func (v *survey) absent(kind, name string, err error) needKey {
	// A role brings nothing under a collection's name.
	if v.skippedRole == "" || strings.Contains(strings.TrimPrefix(name, "ansible.legacy."), ".") {
		return needKey{kind, name, Missing, withoutTraceback(err)}
	}
	return needKey{kind, name, Unknown, "it is missing, unless the role " + v.skippedRole + " brings it: " + withoutTraceback(err)}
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
