package finder

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/safety/lifetime"
	"github.com/drover/drover/playbook/internal/helper"
)

// This file reads a project's plugin folders. It runs no code.

// pluginIndex is the plugins that have been found. It is safe for concurrent use.
//
// What a role brings that is included during a run counts for that run alone, since it may replace a builtin.
type pluginIndex struct {
	// loaded has what every run starts with, and all that and what any run has added.
	loaded, all pluginLayer
	// complete says that loading is over, and grown that a run has added something since.
	complete, grown atomic.Bool

	roots sync.Map // a playbook's folder or a role to its *pluginRoot
}

// pluginRoot is what lies in a playbook's folder or a role.
type pluginRoot struct {
	files   []pluginFile
	library string // its folder of modules, if it has one
}

// pluginLayer is a growing list of roots.
type pluginLayer struct {
	mu      sync.Mutex
	current atomic.Pointer[knownPlugins]
}

// Close is for lifetime.Keep.
func (*pluginLayer) Close() {}

// pluginFile is a file in a folder of plugins.
type pluginFile struct {
	kind helper.Kind
	path string
	// names are those that it defines. For filters and tests they are a guess, unless certain is set.
	names   []string
	certain bool
}

// knownPlugins is a layer at one time. It never changes.
type knownPlugins struct {
	roots      []*pluginRoot // in the order in which they were read
	configured []pluginFile
	search     helper.Search
	// byKind has the files in order of priority.
	byKind map[helper.Kind][]pluginFile
}

// file returns the first file of that name, or "". The kind must be one that has a plugin in each file.
func (known *knownPlugins) file(kind helper.Kind, name string) string {
	for _, file := range known.byKind[kind] {
		if file.names[0] == name {
			return file.path
		}
	}
	return ""
}

// known returns the plugins of ctx's run.
func (p *Project) known(ctx context.Context) *knownPlugins {
	if !p.plugins.grown.Load() {
		return p.plugins.loaded.current.Load()
	}
	return p.layerOf(ctx).current.Load()
}

// layerOf returns the layer that ctx's additions go to.
func (p *Project) layerOf(ctx context.Context) *pluginLayer {
	index := &p.plugins
	run := lifetime.RunOf(ctx)
	if run == nil || !index.complete.Load() {
		return &index.loaded
	}
	layer, _ := lifetime.Keep(&run.Span, index, func() *pluginLayer {
		own := new(pluginLayer)
		own.current.Store(index.loaded.current.Load())
		return own
	})
	return layer
}

// Loaded says that any further role is one that a run includes.
func (p *Project) Loaded() { p.plugins.complete.Store(true) }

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
	for _, layer := range []*pluginLayer{&p.plugins.loaded, &p.plugins.all} {
		layer.current.Store(p.index(nil, found))
	}
	return nil
}

// addPluginsBelow adds the plugins in dir, which holds a playbook or is a role. always also adds one that has none.
func (p *Project) addPluginsBelow(ctx context.Context, dir string, always bool) error {
	root, err := p.readRoot(dir)
	if err != nil || !always && len(root.files) == 0 && root.library == "" {
		return err
	}
	p.plugins.grown.Store(p.plugins.complete.Load())
	for _, layer := range []*pluginLayer{&p.plugins.all, p.layerOf(ctx)} {
		layer.mu.Lock()
		if known := layer.current.Load(); always || !slices.Contains(known.roots, root) {
			layer.current.Store(p.index(withRoot(known.roots, root), known.configured))
		}
		layer.mu.Unlock()
	}
	return nil
}

func withRoot(roots []*pluginRoot, root *pluginRoot) []*pluginRoot {
	if slices.Contains(roots, root) {
		return roots
	}
	return append(slices.Clip(roots), root)
}

func (p *Project) readRoot(dir string) (*pluginRoot, error) {
	if root, read := p.plugins.roots.Load(dir); read {
		return root.(*pluginRoot), nil
	}
	root := new(pluginRoot)
	for _, kind := range helper.Kinds {
		more, err := p.readPlugins(kind, path.Join(dir, string(kind)+"_plugins"))
		if err != nil {
			return nil, err
		}
		root.files = append(root.files, more...)
	}
	if library := path.Join(dir, "library"); p.settings.Tree.IsDir(library) {
		root.library = library
	}
	first, _ := p.plugins.roots.LoadOrStore(dir, root)
	return first.(*pluginRoot), nil
}

func (p *Project) index(roots []*pluginRoot, configured []pluginFile) *knownPlugins {
	folders := map[helper.Kind][]string{}
	known := &knownPlugins{
		roots: roots, configured: configured, byKind: map[helper.Kind][]pluginFile{},
		search: helper.Search{Folders: folders, Playbooks: p.namedDirs.all()},
	}
	for _, root := range roots {
		if root.library != "" {
			folders[helper.Module] = append(folders[helper.Module], root.library)
		}
		for _, file := range root.files {
			folders[file.kind] = slices.Compact(append(folders[file.kind], path.Dir(file.path)))
			known.byKind[file.kind] = append(known.byKind[file.kind], file)
		}
	}
	for _, file := range configured {
		known.byKind[file.kind] = append(known.byKind[file.kind], file)
	}
	return known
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
