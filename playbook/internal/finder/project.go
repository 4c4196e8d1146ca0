// Package finder finds what a name in a playbook means: a native action, one of
// Ansible's modules, or a plugin that the project has written in Python.
//
// A [Project] collects folders as playbooks and roles are read. A [Place] is a point
// in it from which names are looked up. It gives an [Action], which is a native
// action, a [Module], or the first with the second behind it. A Module may turn out
// to be an action plugin, which it then runs. [Project.Plugin] finds the other kinds.
package finder

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/yaml"
	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/run/scope"
	"github.com/drover/drover/playbook/internal/helper"
)

// Policy chooses between a native action and the module of the same name.
type Policy int

// The policies, which playbook.ModulePolicy describes.
const (
	PreferNative Policy = iota
	NativeOnly
	PreferModule
)

// Settings is what a project starts from. Nothing in it may change afterwards.
type Settings struct {
	Tree files.Tree
	// Abs returns the full path of a configured folder.
	Abs func(dir string) string

	// Builtin has drover's actions by name. Own has the program's, which beat all others and have no module.
	Builtin, Own map[string]action.ActionPlugin
	Policy       Policy

	// The rest is as in playbook.Config.
	AnsibleCore                           string
	Library, ModuleUtils, CollectionsPath []string
	PluginPaths                           map[string][]string
	ConfigFile                            string
	PluginTimeout                         time.Duration
	// YAML parses what plugins load.
	YAML *yaml.Loader
}

// Project is the folders in which the playbooks of one load find things. It grows as
// playbooks and roles are read, also during a run, and is safe for concurrent use.
type Project struct {
	settings  Settings
	native    map[string]action.ActionPlugin // Builtin, with Own over it
	installed *catalog.Library               // for look-ups outside a run; each run has another

	python *helper.Project

	libraryDirs func() []string // Settings.Library and the folders in it

	// As in Ansible, any task may use what lies beside the playbooks and in the roles read so far.
	playbookDirs, roleRoots folders
	namedDirs               folders // of the playbooks that no other imports
	plugins                 pluginIndex

	ownModules        sync.Map // the names of the modules beside the playbooks and in the roles
	modulesIn         sync.Map // a folder to the modules in it
	collectionActions sync.Map // a collectionActionKey to the plugin's file, or ""
	actionPlugins     sync.Map // an actionPluginKey to a *catalog.Module, which may be nil
	sourceAnswers     sync.Map // a sourceQuestion to a bool
}

// New returns a project with no playbooks or roles. It reads nothing yet.
func New(settings Settings) *Project {
	p := &Project{settings: settings, native: map[string]action.ActionPlugin{}}
	maps.Copy(p.native, settings.Builtin)
	maps.Copy(p.native, settings.Own)
	p.installed = p.newLibrary()
	p.python = &helper.Project{
		Installed: p.installed, ConfigFile: settings.ConfigFile, Timeout: settings.PluginTimeout, YAML: settings.YAML,
		Collections: p.absolute(settings.CollectionsPath), Configured: map[helper.Kind][]string{helper.Module: p.absolute(settings.Library)},
	}
	for kind, dirs := range settings.PluginPaths {
		p.python.Configured[helper.Kind(kind)] = p.absolute(dirs)
	}
	p.plugins.loaded.current.Store(&knownPlugins{})
	p.plugins.all.current.Store(&knownPlugins{})
	p.libraryDirs = sync.OnceValue(func() []string { return p.withSubfolders(settings.Library) })
	return p
}

// AddPlaybookDir adds the modules and plugins beside a playbook. As in Ansible, its collections count unless it is imported.
func (p *Project) AddPlaybookDir(ctx context.Context, dir string, imported bool) error {
	p.playbookDirs.add(dir)
	if !imported {
		p.namedDirs.add(dir)
	}
	p.addModulesBelow(dir)
	return p.addPluginsBelow(ctx, dir, !imported)
}

// AddRole adds the modules and plugins of a role.
func (p *Project) AddRole(ctx context.Context, root string, inCollection bool) error {
	p.roleRoots.add(root)
	p.addModulesBelow(root)
	if inCollection {
		return nil // Ansible reads no plugins from a collection's role.
	}
	return p.addPluginsBelow(ctx, root, false)
}

func (p *Project) addModulesBelow(root string) {
	for name := range p.modules(path.Join(root, "library")) {
		p.ownModules.LoadOrStore(name, nil)
	}
}

// modules returns the files of the modules that a folder had when it was first asked for, by name.
func (p *Project) modules(dir string) map[string]string {
	return cached(&p.modulesIn, dir, func() map[string]string { return catalog.Plugins(p.settings.Tree, dir) })
}

// Python returns the controller's interpreter.
func (p *Project) Python() string { return p.installed.Python() }

// ActionNames lists the names that a misspelt one may have been meant as.
func (p *Project) ActionNames() []string {
	return slices.AppendSeq(strings.Fields(ansibleModules), maps.Keys(p.native))
}

// absolute returns the full paths of configured folders.
func (p *Project) absolute(configured []string) []string {
	var dirs []string
	for _, dir := range configured {
		dirs = append(dirs, p.settings.Abs(dir))
	}
	return dirs
}

// withSubfolders is absolute with the folders inside, which Ansible searches only in configured ones.
func (p *Project) withSubfolders(configured []string) []string {
	search := catalog.Search{ModuleTrees: p.absolute(configured)}
	return search.ModuleDirs(p.settings.Tree)
}

func (p *Project) newLibrary() *catalog.Library {
	return &catalog.Library{Tree: p.settings.Tree, Ansible: p.settings.AnsibleCore}
}

type libraryKey struct{ project *Project }

// library returns the modules of the run that s belongs to. The next run sees what has changed on disk.
func (p *Project) library(s *scope.Scope) *catalog.Library {
	cache := s.Task().Cache
	if cache == nil {
		return p.newLibrary()
	}
	return cached(cache, libraryKey{p}, p.newLibrary)
}

// cached returns the value of key, which it computes if there is none yet. All callers get the same one.
func cached[T any](cache *sync.Map, key any, compute func() T) T {
	v, known := cache.Load(key)
	if !known {
		v, _ = cache.LoadOrStore(key, compute())
	}
	return v.(T)
}
