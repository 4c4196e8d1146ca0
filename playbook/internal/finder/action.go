package finder

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/python/invoke"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/internal/run/plugins"
)

// Action is what a name means at a place. It has a native action, a module or both.
type Action struct {
	// Native is the action in Go, or nil.
	Native action.ActionPlugin
	// Module, if not nil, does the work that Native refuses, or all of it.
	Module *Module
}

// Plain returns the value that a Go program would write in a task's Action field.
func (a Action) Plain() action.ActionPlugin {
	if a.Native != nil {
		return a.Native
	}
	return a.Module.Bound(nil, nil)
}

// Behind returns the module that the executor can turn to from Plain, or nil.
func (a Action) Behind() authored.Module {
	if a.Native == nil || a.Module == nil {
		return nil
	}
	return a.Module
}

// Standalone returns an action that turns to the module by itself, for Request.Actions.
func (a Action) Standalone() action.ActionPlugin {
	if a.Behind() == nil {
		return a.Plain()
	}
	return standalone{native: a.Native, module: *a.Module}
}

// Name returns the one name that all of the action's names stand for.
func (a Action) Name() string {
	if a.Native != nil {
		return a.Native.Info().Name
	}
	return plugins.Short(a.Module.name)
}

// Action returns what a task here means by name. It reports false if nothing explains
// the name, and then returns a module of that name. Roles name modules for systems that
// they are not on, so whether a module is installed matters only when its task runs.
func (p Place) Action(name string) (Action, bool) {
	if own, ok := p.lookUp(p.Project.settings.Own, name); ok {
		return Action{Native: own}, true
	}
	native, ok := p.Native(name)
	switch {
	case !ok:
		return Action{Module: &Module{place: p, name: name}}, p.mayBeModule(name)
	case !isKnownModule(native.Info().Name) && p.hasOwnModule(name):
		// Ansible has no such builtin, so to a project that was written for it the name is free.
		return Action{Module: &Module{place: p, name: name}}, true
	case !invoke.HasModule(native.Info().Name) && senderOptions[native.Info().Name] == "":
		// Ansible does all of its work on the controller, as for debug.
		return Action{Native: native}, true
	case p.hasOwnModule(name):
		return Action{Module: &Module{place: p, name: name}}, true
	case p.Project.settings.Policy == NativeOnly:
		return Action{Native: native}, true
	}
	return Action{Native: native, Module: &Module{place: p, name: name, native: native}}, true
}

// Native returns the action in Go that has a name, even if the project's module replaces it.
func (p Place) Native(name string) (action.ActionPlugin, bool) {
	return p.lookUp(p.Project.native, name)
}

func (p Place) lookUp(table map[string]action.ActionPlugin, name string) (action.ActionPlugin, bool) {
	if len(table) == 0 {
		return nil, false
	}
	for _, name := range [...]string{name, plugins.Short(name)} {
		if plugin, ok := table[name]; ok {
			return plugin, true
		}
	}
	for _, collection := range p.Collections {
		if plugin, ok := table[collection+"."+name]; ok {
			return plugin, true
		}
	}
	return nil, false
}

// mayBeModule reports whether name could be a real Ansible module.
func (p Place) mayBeModule(name string) bool {
	short := plugins.Short(name)
	switch {
	case isKnownModule(short):
		return true
	case strings.HasPrefix(name, "ansible.builtin."):
		return false
	case strings.Count(short, ".") >= 2:
		return true // of a collection, which need not be installed
	}
	// Any short name could be in a listed collection, other than Ansible's own two.
	isOther := func(collection string) bool { return plugins.Short(collection+".") != "" }
	if name == short && slices.ContainsFunc(p.Collections, isOther) {
		return true
	}
	// The folders are listed anew, since a task may have added the module.
	tree := p.Project.settings.Tree
	search := p.search()
	has := func(dir string) bool { return catalog.Plugins(tree, dir)[short] != "" }
	return slices.ContainsFunc(search.ActionPlugins, has) || slices.ContainsFunc(search.ModuleDirs(tree), has)
}

// hasOwnModule reports whether the author has a module of their own under a builtin's name.
func (p Place) hasOwnModule(name string) bool {
	short := plugins.Short(name)
	// A builtin that sends a file is an action plugin in Ansible, which beats any module.
	if strings.HasPrefix(name, "ansible.builtin.") || senderOptions[short] != "" && !p.modulesOnly {
		return false
	}
	if _, found := p.Project.ownModules.Load(short); found {
		return true
	}
	dirs := append([]string{path.Join(p.Dir, "library")}, p.Project.libraryDirs()...)
	for _, collection := range p.Collections {
		if _, native := p.Project.native[collection+"."+name]; native || name != short {
			continue // Such a module is the one that the builtin stands for, or is not meant.
		}
		if stem, _ := p.InCollection(collection+"."+name, "plugins/modules"); stem != "" {
			dirs = append(dirs, path.Dir(stem))
		}
	}
	return slices.ContainsFunc(dirs, func(dir string) bool { return p.Project.modules(dir)[short] != "" })
}
