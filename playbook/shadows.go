package playbook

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

// A project's own Python plugin replaces the builtin one of the same name, and its
// vars plugins run unasked. drover runs neither, and going on without them would
// give other results without a word. So their folders are read, though no code is
// run: a replaced name fails where it is used, and a vars plugin fails the load.

// The kinds of plugin that can replace a builtin one. Each has a folder named after it, such as filter_plugins.
var shadowingKinds = []string{"action", "filter", "lookup", "test"}

const varsKind = "vars"

type pluginName struct{ kind, name string }

// pythonPlugins is the plugins that have been found. It is safe for concurrent use.
type pythonPlugins struct {
	files sync.Map // pluginName to the file that defines it
	found atomic.Bool
	roots sync.Map // the folders whose plugins are noted
}

// notePlugins reads the plugin folders in root, which holds a playbook or is a role.
func (s *session) notePlugins(root string) error {
	_, err := remembered(&s.own.roots, root, func() (bool, error) {
		for _, kind := range shadowingKinds {
			if err := s.notePluginsIn(kind, path.Join(root, kind+"_plugins")); err != nil {
				return false, err
			}
		}
		return true, s.refuseVarsPlugins(path.Join(root, "vars_plugins"))
	})
	return err
}

// noteConfiguredPlugins reads the folders of Config.PluginPaths, and those inside them.
func (s *session) noteConfiguredPlugins() error {
	for _, kind := range slices.Sorted(maps.Keys(s.Config.PluginPaths)) {
		if kind != varsKind && !slices.Contains(shadowingKinds, kind) {
			return fmt.Errorf("PluginPaths has the kind %q, which is not one of %s or vars", kind, strings.Join(shadowingKinds, ", "))
		}
		search := catalog.Search{ModuleTrees: s.withConfigured(nil, s.Config.PluginPaths[kind])}
		for _, dir := range search.ModuleDirs(s.tree) {
			if err := s.notePluginsIn(kind, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) notePluginsIn(kind, dir string) error {
	if kind == varsKind {
		return s.refuseVarsPlugins(dir)
	}
	for _, file := range s.pythonFiles(dir) {
		names := []string{strings.TrimSuffix(path.Base(file), ".py")}
		if kind == "filter" || kind == "test" {
			source, err := s.tree.ReadFile(file)
			if err != nil {
				return err
			}
			names = offeredNames(string(source), kind+"s")
		}
		for _, name := range names {
			s.own.files.LoadOrStore(pluginName{kind, name}, file)
			s.own.found.Store(true)
		}
	}
	return nil
}

func (s *session) pythonFiles(dir string) []string {
	files := slices.Sorted(maps.Values(catalog.Plugins(s.tree, dir)))
	return slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".py" || path.Base(file) == "__init__.py" })
}

// optedOut matches a vars plugin that runs only if vars_plugins_enabled names it, which is a refused setting.
var optedOut = regexp.MustCompile(`(?m)^\s+REQUIRES_ENABLED\s*=\s*True\b`)

func (s *session) refuseVarsPlugins(dir string) error {
	for _, file := range s.pythonFiles(dir) {
		source, err := s.tree.ReadFile(file)
		if err != nil {
			return err
		}
		if !optedOut.Match(source) {
			return fmt.Errorf("%s is a vars plugin written in Python, which cannot run in drover, and its variables would be missing", file)
		}
	}
	return nil
}

// replaced returns an error if a name means a plugin written in Python.
func (s *session) replaced(kind, name string) error {
	if !s.own.found.Load() {
		return nil
	}
	// A name that starts with ansible.builtin means the builtin one, and is never found here.
	file, ok := s.own.files.Load(pluginName{kind, strings.TrimPrefix(name, "ansible.legacy.")})
	if !ok {
		return nil
	}
	return pythonPluginError(kind, name, file.(string))
}

func pythonPluginError(kind, name, file string) error {
	return fmt.Errorf("the %s '%s' is the plugin %s, which is written in Python and cannot run in drover; "+
		"the program can supply it in Go, and the builtin one can be asked for as ansible.builtin.%s", kind, name, file, short(name))
}

// replacedAction is replaced for a task's action, if that is a native one.
func (p *place) replacedAction(name string) error {
	if !p.own.found.Load() && len(p.collections) == 0 {
		return nil
	}
	_, supplied := p.named(p.Actions, name)
	_, native := p.nativeAction(name)
	if supplied || !native { // the search for a module comes upon an action plugin by itself
		return nil
	}
	for _, collection := range p.collections {
		if file := p.collectionAction(collection, name); file != "" {
			return pythonPluginError("action", name, file)
		}
	}
	if err := p.replaced("action", name); err != nil || short(name) != "template" {
		return err
	}
	return p.replaced("action", "copy") // Ansible's template hands its work to that
}

// collectionAction returns the file of a collection's action plugin, or "".
func (p *place) collectionAction(collection, name string) string {
	if name != short(name) {
		return ""
	}
	type key struct{ dir, collection, name string }
	file, _ := remembered(&p.plugins, key{p.dir, collection, name}, func() (string, error) {
		if stem, _ := p.inCollection(collection+"."+name, "plugins/action"); stem != "" && p.tree.IsFile(stem+".py") {
			return stem + ".py", nil
		}
		return "", nil
	})
	return file
}
