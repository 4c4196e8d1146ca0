package playbook

import (
	"context"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
	"github.com/drover/drover/playbook/internal/argspec"
	"github.com/drover/drover/playbook/internal/finder"
)

// This file connects the loader to package finder.

func (s *session) newFinder() *finder.Project {
	actions := builtin.Actions()
	actions["include_vars"] = includeVars{session: s}
	actions["validate_argument_spec"] = argspec.Validate{}
	return finder.New(finder.Settings{
		Tree:            s.tree,
		Abs:             s.abs,
		Builtin:         actions,
		Own:             s.Actions,
		Policy:          modulePolicies[s.Config.Modules],
		AnsibleCore:     s.Config.AnsibleCore,
		Library:         s.Config.Library,
		ModuleUtils:     s.Config.ModuleUtils,
		CollectionsPath: s.Config.CollectionsPath,
		PluginPaths:     s.Config.PluginPaths,
		ConfigFile:      s.Config.File,
		PluginTimeout:   s.Config.PluginTimeout,
		YAML:            s.yaml,
	})
}

var modulePolicies = map[ModulePolicy]finder.Policy{
	"":           finder.PreferNative,
	PreferNative: finder.PreferNative,
	NativeOnly:   finder.NativeOnly,
	PreferPython: finder.PreferModule,
}

// names returns what looks up names as they are meant here.
func (p *place) names() finder.Place {
	return finder.Place{Project: p.finder, Dir: p.dir, Collections: p.collections}
}

// action returns what a task here means by name, and whether anything explains the name.
func (p *place) action(name string) (finder.Action, bool) {
	found, known := p.names().Action(name)
	// A survey reports an unknown name as missing, and goes on.
	return found, known || p.survey != nil
}

// standaloneAction is Request.Actions for the tasks here.
func (p *place) standaloneAction(name string) (action.ActionPlugin, bool) {
	found, known := p.action(name)
	if plugin, replaced := p.names().Replacement(context.Background(), name); replaced {
		found = plugin
	}
	return found.Standalone(), known
}
