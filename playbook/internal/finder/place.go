package finder

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/python/catalog"
)

// Place is a point in a project from which names are looked up.
type Place struct {
	Project *Project
	// Dir is the playbook's folder.
	Dir string
	// Collections are tried for a short name, as with the collections keyword.
	Collections []string

	// modulesOnly is set for the names that an action plugin runs as modules.
	modulesOnly bool
}

// InCollection returns where an installed collection would keep what a full name
// names, and the collection's name. kind is its folder for such things, as "roles".
// Both results are empty if the name is not of an installed collection.
func (p Place) InCollection(name, kind string) (stem, collection string) {
	parts := strings.Split(name, ".")
	if len(parts) < 3 || strings.Contains(name, "/") {
		return "", ""
	}
	collection = parts[0] + "." + parts[1]
	dir, err := p.Project.installed.Collection(collection, p.collectionSearch())
	if err != nil {
		return "", ""
	}
	return path.Join(dir, kind, path.Join(parts[2:]...)), collection
}

// collectionSearch is the project's, but looks beside p until a playbook has been read: its name may be that of a collection's.
func (p Place) collectionSearch() *catalog.Search {
	search := p.Project.collectionSearch()
	if len(p.Project.namedDirs.all()) == 0 {
		search.CollectionDirs = slices.Insert(search.CollectionDirs, 0, path.Join(p.Dir, "collections"))
	}
	return search
}

// collectionSearch looks beside the playbooks, and then in the configured folders.
func (p *Project) collectionSearch() *catalog.Search {
	return &catalog.Search{CollectionDirs: slices.Concat(p.namedDirs.inside("collections"), p.absolute(p.settings.CollectionsPath))}
}

// search returns where modules are looked for now. A role that is read later adds to it.
func (p Place) search() catalog.Search {
	settings := &p.Project.settings
	return catalog.Search{
		Modules:        p.dirsNamed("library", nil),
		ModuleTrees:    p.Project.absolute(settings.Library),
		ModuleUtils:    p.dirsNamed("module_utils", settings.ModuleUtils),
		ActionPlugins:  p.Project.actionDirs(),
		Collections:    p.Collections,
		CollectionDirs: p.Project.collectionSearch().CollectionDirs,
		ModulesOnly:    p.modulesOnly,
	}
}

// dirsNamed lists the folders of a name beside the playbooks and in the roles, and then the configured ones.
func (p Place) dirsNamed(name string, configured []string) []string {
	dirs := slices.Concat([]string{path.Join(p.Dir, name)}, p.Project.playbookDirs.inside(name), p.Project.roleRoots.inside(name))
	return append(slices.Compact(dirs), p.Project.absolute(configured)...)
}
