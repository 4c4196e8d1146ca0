package finder

import (
	"slices"

	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
)

// This file answers what module_defaults asks: which of its keys mean an action.

// InGroup reports whether the action is in an action group, such as "aws". s is of the run that asks.
func (a Action) InGroup(s *scope.Scope, group string) (bool, error) {
	if a.Module == nil {
		return false, nil
	}
	place := a.Module.place
	library := place.Project.library(s)
	if a.Native != nil {
		// A native task does not fail for want of a collection.
		members, _ := library.Group(group, place.search())
		name := plugins.Short(a.Module.name)
		return members[name] || members["ansible.builtin."+name] || members["ansible.legacy."+name], nil
	}
	found, missing := a.Module.find(library)
	if missing != nil {
		return false, nil //nolint:nilerr // Running the task reports that.
	}
	members, err := library.Group(group, place.search())
	return slices.ContainsFunc(found.Names, func(name string) bool { return members[name] }), err
}

// Same reports whether two names mean one action. Given the scope of a run, which
// may be nil, it also follows the names of modules to their files.
func (a Action) Same(s *scope.Scope, other Action) bool {
	if a.Name() == other.Name() {
		return true
	}
	if s == nil || a.Native != nil || other.Native != nil {
		return false
	}
	library := a.Module.place.Project.library(s)
	first, err := a.Module.find(library)
	if err != nil {
		return false
	}
	second, err := other.Module.find(library)
	return err == nil && first.Path == second.Path
}
