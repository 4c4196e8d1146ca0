package playbook

import (
	"fmt"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/setting"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/lookup"
	"github.com/drover/drover/playbook/internal/finder"
)

// short drops the prefix by which a name says that it is builtin.
func short(name string) string { return plugins.Short(name) }

func (s *session) newEnv() *jinja.Env {
	return &jinja.Env{
		Filters: plugins.Funcs(s.Filters), Tests: plugins.Funcs(s.Tests), Lookup: s.lookups.Call, Files: s.tree,
		Authored: s.wrote, Missing: missingPlugin, Replaced: s.replaced, AllowBrokenConditionals: s.Config.AllowBrokenConditionals,
		Do: s.Config.hasExtension(setting.JinjaDo), LoopControls: s.Config.hasExtension(setting.JinjaLoopControls),
	}
}

func missingPlugin(kind, name string) error {
	return fmt.Errorf("No %s named '%s'. One written in Python cannot run in drover; the program can supply it in Go", kind, name)
}

func (s *session) hasLookup(name string) bool {
	_, builtin := s.builtinLookup(name)
	return builtin || s.Lookups[name] != nil
}

func (s *session) builtinLookup(name string) (lookup.Func, bool) {
	if short(name) == "config" {
		return s.configLookup, true
	}
	builtin, ok := lookup.Find(name)
	if short(name) == "url" {
		return s.configuredURL(builtin), true
	}
	return builtin, ok
}

// findLookup returns the builtin lookup that a name means in the project.
func (s *session) findLookup(name string) (lookup.Func, error) {
	if err := s.replaced("lookup", name); err != nil {
		return nil, err
	}
	builtin, ok := s.builtinLookup(name)
	if !ok {
		return nil, missingPlugin("lookup", name)
	}
	return builtin, nil
}

// replaced returns an error if the name of a filter, test or lookup means a plugin written in Python.
func (s *session) replaced(kind, name string) error {
	if plugin, ok := s.finder.Plugin(finder.Kind(kind), name); ok {
		return plugin.Refusal()
	}
	return nil
}
