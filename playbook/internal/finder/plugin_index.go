package finder

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/python/catalog"
)

// This file reads a project's plugin folders. It runs no code.

// The kinds of plugin that can replace a builtin one. Each has a folder named after it, such as filter_plugins.
var namedKinds = []Kind{ActionKind, FilterKind, LookupKind, TestKind}

// varsKind has no names: Ansible runs such plugins unasked.
const varsKind Kind = "vars"

type pluginName struct {
	kind Kind
	name string
}

// pluginIndex is the plugins that have been found. It is safe for concurrent use.
type pluginIndex struct {
	files  sync.Map    // a pluginName to the first file that defines it
	hasAny atomic.Bool // spares most projects a look-up for each filter that they call
	roots  sync.Map    // the folders whose plugins have been read
}

// AddConfiguredPlugins adds the plugins in Settings.PluginPaths, and in the folders inside those.
func (p *Project) AddConfiguredPlugins() error {
	for _, name := range slices.Sorted(maps.Keys(p.settings.PluginPaths)) {
		kind := Kind(name)
		if kind != varsKind && !slices.Contains(namedKinds, kind) {
			return fmt.Errorf("PluginPaths has the kind %q, which is not one of action, filter, lookup, test or vars", kind)
		}
		for _, dir := range p.withSubfolders(p.settings.PluginPaths[name]) {
			if err := p.addPluginsIn(kind, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPluginsBelow reads the plugin folders in root, which holds a playbook or is a role.
func (p *Project) addPluginsBelow(root string) error {
	if _, done := p.plugins.roots.Load(root); done {
		return nil
	}
	for _, kind := range slices.Concat(namedKinds, []Kind{varsKind}) {
		if err := p.addPluginsIn(kind, path.Join(root, string(kind)+"_plugins")); err != nil {
			return err
		}
	}
	// It is marked only now, so that a concurrent include does not go on with half of it.
	p.plugins.roots.Store(root, true)
	return nil
}

func (p *Project) addPluginsIn(kind Kind, dir string) error {
	if kind == varsKind {
		return p.refuseVarsPlugins(dir)
	}
	for _, file := range p.pythonFiles(dir) {
		names := []string{strings.TrimSuffix(path.Base(file), ".py")}
		// A file of filters or tests has any number of them, whatever its own name.
		if kind == FilterKind || kind == TestKind {
			source, err := p.settings.Tree.ReadFile(file)
			if err != nil {
				return err
			}
			names = offeredNames(string(source), string(kind)+"s")
		}
		for _, name := range names {
			p.plugins.files.LoadOrStore(pluginName{kind, name}, file)
			p.plugins.hasAny.Store(true)
		}
	}
	return nil
}

func (p *Project) pythonFiles(dir string) []string {
	files := slices.Sorted(maps.Values(catalog.Plugins(p.settings.Tree, dir)))
	return slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".py" || path.Base(file) == "__init__.py" })
}

// optedOut matches a vars plugin that runs only if vars_plugins_enabled names it, which is a refused setting.
var optedOut = regexp.MustCompile(`(?m)^\s+REQUIRES_ENABLED\s*=\s*True\b`)

// refuseVarsPlugins returns an error if dir has a vars plugin that Ansible would run.
func (p *Project) refuseVarsPlugins(dir string) error {
	for _, file := range p.pythonFiles(dir) {
		source, err := p.settings.Tree.ReadFile(file)
		if err != nil {
			return err
		}
		if !optedOut.Match(source) {
			return fmt.Errorf("%s is a vars plugin written in Python, which cannot run in drover, and its variables would be missing", file)
		}
	}
	return nil
}
