package finder

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file reads a project's plugin folders. It runs no code.

// pluginIndex is the plugins that have been found. It is safe for concurrent use.
type pluginIndex struct {
	current atomic.Pointer[knownPlugins]

	mu         sync.Mutex
	roots      map[string]bool // the playbooks' folders and the roles that have been read
	beside     []pluginFile    // what those have, in the order in which they were read
	configured []pluginFile
	libraries  []string // the folders of modules that those have
}

// pluginFile is a file in a folder of plugins.
type pluginFile struct {
	kind helper.Kind
	path string
	// names are those that it defines. For filters and tests they are a guess, unless certain is set.
	names   []string
	certain bool
}

// knownPlugins is the index at one time. It never changes.
type knownPlugins struct {
	search helper.Search
	// byKind has the files in order of priority.
	byKind map[helper.Kind][]pluginFile
}

// AddConfiguredPlugins adds the plugins in Settings.PluginPaths, and in the folders inside those.
func (p *Project) AddConfiguredPlugins() error {
	var found []pluginFile
	for _, name := range slices.Sorted(maps.Keys(p.settings.PluginPaths)) {
		kind := helper.Kind(name)
		if !slices.Contains(helper.Kinds, kind) {
			return fmt.Errorf("PluginPaths has the kind %q, which is not one of %v", kind, helper.Kinds)
		}
		for _, dir := range p.withSubfolders(p.settings.PluginPaths[name]) {
			more, err := p.readPlugins(kind, dir)
			if err != nil {
				return err
			}
			found = append(found, more...)
		}
	}
	p.plugins.mu.Lock()
	defer p.plugins.mu.Unlock()
	p.plugins.configured = found
	p.publishPlugins()
	return nil
}

// addPluginsBelow reads the plugin folders in root, which holds a playbook or is a role.
func (p *Project) addPluginsBelow(root string, isPlaybooks bool) error {
	index := &p.plugins
	// The lock also keeps a concurrent include from going on with half of them.
	index.mu.Lock()
	defer index.mu.Unlock()
	if index.roots[root] {
		return nil
	}
	var found []pluginFile
	for _, kind := range helper.Kinds {
		more, err := p.readPlugins(kind, path.Join(root, string(kind)+"_plugins"))
		if err != nil {
			return err
		}
		found = append(found, more...)
	}
	index.roots[root] = true
	index.beside = append(index.beside, found...)
	hasModules := p.settings.Tree.IsDir(path.Join(root, "library"))
	if hasModules {
		index.libraries = append(index.libraries, path.Join(root, "library"))
	}
	if len(found) > 0 || isPlaybooks || hasModules {
		p.publishPlugins()
	}
	return nil
}

// publishPlugins makes the index current. The caller holds its lock.
func (p *Project) publishPlugins() {
	index := &p.plugins
	known := &knownPlugins{
		search: helper.Search{Folders: map[helper.Kind][]string{helper.Module: slices.Clone(index.libraries)}, Playbooks: p.playbookDirs.all()},
		byKind: map[helper.Kind][]pluginFile{},
	}
	for _, file := range index.beside {
		known.search.Folders[file.kind] = slices.Compact(append(known.search.Folders[file.kind], path.Dir(file.path)))
	}
	for _, file := range slices.Concat(index.beside, index.configured) {
		known.byKind[file.kind] = append(known.byKind[file.kind], file)
	}
	index.current.Store(known)
}

func (p *Project) readPlugins(kind helper.Kind, dir string) ([]pluginFile, error) {
	var found []pluginFile
	for _, name := range p.PythonFiles(dir) {
		file := pluginFile{kind: kind, path: name, names: []string{strings.TrimSuffix(path.Base(name), ".py")}, certain: true}
		// A file of filters or tests has any number of them, whatever its own name.
		if kind == helper.Filter || kind == helper.Test {
			source, err := p.settings.Tree.ReadFile(name)
			if err != nil {
				return nil, err
			}
			file.names, file.certain = offeredNames(string(source), string(kind)+"s")
		}
		found = append(found, file)
	}
	return found, nil
}

// PythonFiles lists the plugins in a folder, in the order in which Ansible reads them.
func (p *Project) PythonFiles(dir string) []string {
	files := slices.Sorted(maps.Values(catalog.Plugins(p.settings.Tree, dir)))
	return slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".py" || path.Base(file) == "__init__.py" })
}
