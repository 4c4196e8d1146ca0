package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/controller/files"
)

const legacy = "ansible.legacy"

// Find returns the module or the action plugin that a task means by name, after any redirects.
func (l *Library) Find(name string, s Search) (*Module, error) {
	return l.modules.get(fmt.Sprintf("%q%#v", name, s), func() (*Module, error) {
		if !isModuleName(name) {
			return nil, fmt.Errorf("%q is not the name of a module", name)
		}
		f := &finder{Library: l, search: &s}
		m, err := f.find(name)
		if err == nil && m.Action == "" {
			err = l.load(m, &s)
		}
		if err != nil {
			return nil, fmt.Errorf("the module '%s' cannot run: %w", name, err)
		}
		m.Names, m.Warnings = f.names, f.warnings
		return m, nil
	})
}

// FindAction returns the action plugin that a task means by name, or nil. known is false if the name means nothing at all.
func (l *Library) FindAction(name string, s Search) (plugin *Module, known bool) {
	if !isModuleName(name) {
		return nil, false
	}
	f := &finder{Library: l, search: &s}
	m, err := f.find(name)
	if err != nil || m.Action == "" {
		return nil, err == nil
	}
	m.Names, m.Warnings = f.names, f.warnings
	return m, true
}

// IsForeign reports whether name leads to a module that is not ansible-core's, even if that cannot run.
func (l *Library) IsForeign(name string, s Search) bool {
	if !isModuleName(name) {
		return false
	}
	f := &finder{Library: l, search: &s}
	m, err := f.find(name)
	return err == nil && !m.Builtin
}

func isModuleName(name string) bool {
	return name != "" && !strings.ContainsAny(name, "/\\\x00") && !slices.Contains(strings.Split(name, "."), "")
}

// finder follows one name.
type finder struct {
	*Library
	search   *Search
	names    []string
	warnings []string
}

// absentError says that a place has nothing of the name, so the next may be tried.
type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

// IsAbsent reports whether an error of [Library.Find] says that there is nothing of the name.
func IsAbsent(err error) bool {
	_, absent := errors.AsType[absentError](err)
	return absent
}

func (f *finder) find(name string) (*Module, error) {
	if collection, _ := split(name); collection != "" {
		return f.follow(name)
	}
	var absent []string
	var last error
	for _, collection := range append(slices.Clip(f.search.Collections), legacy) {
		f.names, f.warnings = nil, nil
		m, err := f.follow(collection + "." + name)
		if _, next := errors.AsType[absentError](err); !next {
			return m, err
		}
		if last != nil {
			absent = append(absent, last.Error()+"; ")
		}
		last = err
	}
	return nil, fmt.Errorf("%s%w", strings.Join(absent, ""), last)
}

// follow returns the module that has a full name.
func (f *finder) follow(full string) (*Module, error) {
	if slices.Contains(f.names, full) {
		return nil, fmt.Errorf("its redirects form a loop: %s", strings.Join(append(f.names, full), " -> "))
	}
	f.names = append(f.names, full)
	switch collection, name := split(full); collection {
	case legacy:
		return f.inLibrary(name)
	case builtin:
		return f.inCore(name)
	default:
		return f.inCollection(collection, name)
	}
}

func (f *finder) inLibrary(name string) (*Module, error) {
	if file := Plugins(f.Tree, f.search.ActionPlugins...)[name]; path.Ext(file) == ".py" && !f.search.ModulesOnly {
		return &Module{Name: name, Path: file, Action: name}, nil
	}
	if file := Plugins(f.Tree, f.search.ModuleDirs(f.Tree)...)[name]; file != "" {
		return &Module{Name: name, Path: file, pkg: legacy}, nil
	}
	return f.follow(builtin + "." + name)
}

func (f *finder) inCore(name string) (*Module, error) {
	core, err := f.Core()
	if err != nil {
		return nil, absentError{err}
	}
	for _, prefix := range []string{"", "_"} {
		if file := path.Join(core.Dir, "modules", prefix+name+".py"); f.Tree.IsFile(file) {
			return &Module{Name: name, Path: file, Builtin: true, pkg: "ansible.modules"}, nil
		}
	}
	r, err := f.runtime(builtin, f.search)
	if err != nil {
		return nil, err
	}
	if m, routed, err := f.reroute(builtin, name, cmp.Or(r.route("modules", name), r.route("action", name))); routed {
		return m, err
	}
	return nil, absentError{fmt.Errorf("it is neither in a library folder nor in ansible-core %s (%s)", core.Version, core.Dir)}
}

func (f *finder) inCollection(collection, name string) (*Module, error) {
	dir, err := f.Collection(collection, f.search)
	if err != nil {
		return nil, absentError{err}
	}
	r, err := f.runtime(collection, f.search)
	if err != nil {
		return nil, err
	}
	relative, route := strings.ReplaceAll(name, ".", "/"), r.route("modules", name)
	if file := path.Join(dir, "plugins/action", relative+".py"); f.Tree.IsFile(file) && !f.search.ModulesOnly {
		return &Module{Name: path.Base(relative), Path: file, Action: collection + "." + name}, nil
	}
	if plugin := cmp.Or(route.actionPlugin, r.route("action", name).redirect); plugin != "" && plugin != route.redirect && !f.search.ModulesOnly {
		if route.actionPlugin == "" { // It is the action's new name, and no plugin that many modules share.
			f.names = append(f.names, qualify(plugin, collection))
		}
		return &Module{Name: path.Base(relative), Action: qualify(plugin, collection)}, nil
	}
	if m, routed, err := f.reroute(collection, name, route); routed {
		return m, err
	}
	file := moduleFile(f.Tree, path.Join(dir, "plugins/modules", relative))
	if file == "" {
		return nil, absentError{fmt.Errorf("the collection %s (%s) has no module %s", collection, dir, name)}
	}
	pkg := "ansible_collections." + collection + ".plugins.modules." + name
	return &Module{Name: path.Base(relative), Path: file, pkg: pkg[:strings.LastIndex(pkg, ".")]}, nil
}

// reroute acts on a route, and reports whether that settles the name.
func (f *finder) reroute(collection, name string, r route) (_ *Module, routed bool, _ error) {
	if r.removed != "" {
		return nil, true, fmt.Errorf("%s.%s has been removed. %s", collection, name, r.removed)
	}
	if r.deprecated != "" {
		f.warnings = append(f.warnings, fmt.Sprintf("Deprecated: %s.%s is deprecated. %s", collection, name, r.deprecated))
	}
	if r.redirect == "" {
		return nil, false, nil
	}
	m, err := f.follow(qualify(r.redirect, collection))
	return m, true, err
}

// moduleFile returns the file that is named stem, with any extension or none.
func moduleFile(tree files.Tree, stem string) string {
	if tree.IsFile(stem + ".py") {
		return stem + ".py"
	}
	return Plugins(tree, path.Dir(stem))[path.Base(stem)]
}

var notPlugins = strings.Fields(".pyc .pyo .swp .bak .rpm .md .txt .rst .yaml .yml .ini")

// Plugins maps the name of each plugin in dirs to its file. The first folder
// wins, and within one a Python file does.
func Plugins(tree files.Tree, dirs ...string) map[string]string {
	found := map[string]string{}
	for _, dir := range dirs {
		entries, _ := tree.ReadDir(dir)
		for _, entry := range entries {
			file, ext := path.Join(dir, entry.Name()), path.Ext(entry.Name())
			name := strings.TrimSuffix(entry.Name(), ext)
			if entry.IsDir() || slices.Contains(notPlugins, ext) || strings.HasSuffix(file, "~") {
				continue
			}
			if first := found[name]; first == "" || ext == ".py" && path.Dir(first) == dir {
				found[name] = file
			}
		}
	}
	return found
}

// ModuleDirs returns every folder that may hold a module with a short name.
func (s *Search) ModuleDirs(tree files.Tree) []string {
	const depth = 2
	dirs := slices.Clone(s.Modules)
	for _, root := range s.ModuleTrees {
		dirs = appendFolders(dirs, tree, root, depth)
	}
	return dirs
}

func appendFolders(dirs []string, tree files.Tree, dir string, depth int) []string {
	dirs = append(dirs, dir)
	entries, _ := tree.ReadDir(dir)
	for _, entry := range entries {
		if inner := path.Join(dir, entry.Name()); depth > 0 && !strings.HasPrefix(entry.Name(), ".") && tree.IsDir(inner) {
			dirs = appendFolders(dirs, tree, inner, depth-1)
		}
	}
	return dirs
}
