package finder

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/python/catalog"
	"github.com/drover/drover/internal/run/plugins"
)

// Kind is a kind of plugin, as Ansible names it.
type Kind string

// The kinds that a playbook asks for by name.
const (
	ActionKind Kind = "action"
	FilterKind Kind = "filter"
	LookupKind Kind = "lookup"
	TestKind   Kind = "test"
)

// Plugin is a project's own plugin, written in Python. It replaces the builtin one of the same name.
type Plugin struct {
	Kind Kind
	// Name is as the playbook asks for it.
	Name string
	File string
}

// Refusal returns the error for a use of the plugin. Going on with the builtin
// one would give other results without a word.
func (p Plugin) Refusal() error {
	return fmt.Errorf("the %s '%s' is the plugin %s, which is written in Python and cannot run in drover; "+
		"the program can supply it in Go, and the builtin one can be asked for as ansible.builtin.%s",
		p.Kind, p.Name, p.File, plugins.Short(p.Name))
}

// Plugin returns the plugin that a name means, among those added so far.
func (p *Project) Plugin(kind Kind, name string) (Plugin, bool) {
	if !p.plugins.hasAny.Load() {
		return Plugin{}, false
	}
	// A name that starts with ansible.builtin means the builtin one, and is never found here.
	file, ok := p.plugins.files.Load(pluginName{kind, strings.TrimPrefix(name, "ansible.legacy.")})
	if !ok {
		return Plugin{}, false
	}
	return Plugin{Kind: kind, Name: name, File: file.(string)}, true
}

// ActionPlugin returns the plugin that replaces the builtin action of a name. For
// other names, the search for a module comes upon an action plugin by itself.
func (p Place) ActionPlugin(name string) (Plugin, bool) {
	if !p.Project.plugins.hasAny.Load() && len(p.Collections) == 0 {
		return Plugin{}, false
	}
	_, isOwn := p.lookUp(p.Project.settings.Own, name)
	_, isNative := p.Native(name)
	if isOwn || !isNative {
		return Plugin{}, false
	}
	for _, collection := range p.Collections {
		if file := p.collectionAction(collection, name); file != "" {
			return Plugin{Kind: ActionKind, Name: name, File: file}, true
		}
	}
	plugin, ok := p.Project.Plugin(ActionKind, name)
	if !ok && plugins.Short(name) == "template" {
		return p.Project.Plugin(ActionKind, "copy") // Ansible's template hands its work to that.
	}
	return plugin, ok
}

type collectionActionKey struct{ dir, collection, name string }

// collectionAction returns the file of a collection's action plugin, or "".
func (p Place) collectionAction(collection, name string) string {
	if name != plugins.Short(name) {
		return ""
	}
	return cached(&p.Project.collectionActions, collectionActionKey{p.Dir, collection, name}, func() string {
		stem, _ := p.InCollection(collection+"."+name, "plugins/action")
		if stem == "" || !p.Project.settings.Tree.IsFile(stem+".py") {
			return ""
		}
		return stem + ".py"
	})
}

// MayBeLookup reports whether name could be a lookup that is written in Python.
func (p Place) MayBeLookup(name string) bool {
	if strings.Contains(name, ".") {
		return true // of a collection, which need not be installed
	}
	dirs := p.dirsNamed("lookup_plugins", p.Project.settings.PluginPaths["lookup"])
	return catalog.Plugins(p.Project.settings.Tree, dirs...)[name] != ""
}
