package catalog

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Source is the text of one Python file.
type Source struct {
	// ID is the same for the same text.
	ID string
	// Packed returns the text compressed with zlib.
	Packed  func() []byte
	imports []imported
	empty   bool
}

var packers = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

func newSource(text []byte) *Source {
	return &Source{ID: idOf(text), imports: scanImports(text), empty: len(bytes.TrimSpace(text)) == 0, Packed: sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		w := packers.Get().(*zlib.Writer)
		defer packers.Put(w)
		w.Reset(&packed)
		_, _ = w.Write(text) // a Buffer takes everything
		_ = w.Close()
		return packed.Bytes()
	})}
}

func idOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// File is one importable Python module.
type File struct {
	*Source
	Package bool
	// Core reports that it is ansible-core's, or a package that leads only there.
	Core bool
}

// Bundle is a module with all that it imports from the controller.
type Bundle struct {
	// ID is the same for the same files.
	ID   string
	Core *Core
	// Main is the module's name in Files.
	Main  string
	Files map[string]File
	// Warm lists imports that may be made once for all runs: ansible-core's, and
	// others that the target must check to be of the standard library.
	Warm []string
}

const (
	coreUtils = "ansible.module_utils"
	profiles  = coreUtils + "._internal._json._profiles"
)

// implied are loaded by name at run time, in the versions that have them.
var implied = []string{coreUtils + ".basic", profiles + "._module_legacy_c2m", profiles + "._module_legacy_m2c"}

type bundler struct {
	*Library
	*Bundle
	search *Search
	seen   map[string]bool
	warm   map[string]bool
	// replaced is set if a module_utils folder replaces a file of ansible-core.
	replaced bool
	err      error
}

func (l *Library) bundle(m *Module, main *Source, s *Search) (*Bundle, error) {
	core, err := l.Core()
	if err != nil {
		return nil, err
	}
	// Few of a project's roles have the folder, and every import is looked for in each.
	existing := *s
	existing.ModuleUtils = slices.DeleteFunc(slices.Clone(s.ModuleUtils), func(dir string) bool { return !l.Tree.IsDir(dir) })
	b := &bundler{
		Library: l, search: &existing, seen: map[string]bool{}, warm: map[string]bool{},
		Bundle: &Bundle{Core: core, Main: m.pkg + "." + m.Name, Files: map[string]File{}},
	}
	b.Files["ansible"] = File{newSource(fmt.Appendf(nil, "__version__ = %q\n__author__ = 'Ansible, Inc.'\n", core.Version)), true, true}
	b.Files[coreUtils] = File{newSource(nil), true, true}
	b.add(b.Main, File{Source: main})
	for _, name := range implied {
		if b.locate(builtin, strings.Split(strings.TrimPrefix(name, coreUtils+"."), ".")) != "" {
			b.need(name)
		}
	}
	b.seal()
	return b.Bundle, b.err
}

// add takes in a file, the packages above it and what it imports.
func (b *bundler) add(name string, f File) {
	b.Files[name] = f
	for above := parent(name); above != "" && b.Files[above].Source == nil; above = parent(above) {
		b.Files[above] = File{Source: newSource(nil), Package: true}
	}
	pkg := name
	if !f.Package {
		pkg = parent(name)
	}
	for _, i := range f.imports {
		module := i.absolute(pkg)
		b.need(module)
		for _, member := range i.names {
			b.need(module + "." + member)
		}
		// What ansible-core imports only on some path is not worth having ready.
		if !f.Core && (b.Files[module].Core || !strings.HasPrefix(module, "ansible")) {
			b.warm[module] = true
		}
	}
}

func parent(name string) string { return name[:max(strings.LastIndex(name, "."), 0)] }

// splitUtil parts a name in a module_utils package into the collection and the names below the package.
func splitUtil(name string) (collection string, below []string, ok bool) {
	switch p := strings.Split(name, "."); {
	case len(p) >= 2 && p[0] == "ansible" && p[1] == "module_utils":
		return builtin, p[2:], true
	case len(p) >= 5 && p[0] == "ansible_collections" && p[3] == "plugins" && p[4] == "module_utils":
		return p[1] + "." + p[2], p[5:], true
	}
	return "", nil, false
}

// need adds the files that importing name would load. Its last parts may be
// mere attributes, and what is missing is left for the import to report.
func (b *bundler) need(name string) {
	collection, below, ok := splitUtil(name)
	if !ok || b.seen[name] {
		return
	}
	b.seen[name] = true
	root := strings.TrimSuffix(name, "."+strings.Join(below, "."))
	for depth := range len(below) + 1 {
		at := strings.Join(append([]string{root}, below[:depth]...), ".")
		if b.Files[at].Source == nil && !b.load(at, collection, below[:depth]) {
			if above := b.Files[parent(at)]; above.Source == nil || above.empty {
				b.redirect(root, collection, below)
			}
			return
		}
		if !b.Files[at].Package {
			return
		}
	}
}

func (b *bundler) load(name, collection string, below []string) bool {
	file := b.locate(collection, below)
	if file == "" {
		return false
	}
	inCore := strings.HasPrefix(file, b.Bundle.Core.Dir+"/")
	if collection == builtin && !inCore && b.first(below, b.coreDir()) != "" {
		b.replaced = true
	}
	isFolder := b.Tree.IsDir(file)
	source, err := b.sources.get(file, func() (*Source, error) {
		if isFolder {
			return newSource(nil), nil
		}
		text, err := b.Tree.ReadFile(file)
		return newSource(text), err
	})
	if err != nil {
		b.err = err
		return false
	}
	b.add(name, File{source, isFolder || path.Base(file) == "__init__.py", inCore})
	return true
}

func (b *bundler) coreDir() string { return path.Join(b.Bundle.Core.Dir, "module_utils") }

// locate returns the file, or the folder with no __init__.py, of a name below module_utils.
func (b *bundler) locate(collection string, below []string) string {
	if collection == builtin {
		return b.first(below, append(slices.Clip(b.search.ModuleUtils), b.coreDir())...)
	}
	dir, err := b.Collection(collection, b.search)
	if err != nil {
		return ""
	}
	return b.first(below, path.Join(dir, "plugins/module_utils"))
}

func (b *bundler) first(below []string, dirs ...string) string {
	var folder string
	for _, dir := range dirs {
		stem := path.Join(dir, path.Join(below...))
		for _, file := range []string{stem + "/__init__.py", stem + ".py"} {
			if b.Tree.IsFile(file) {
				return file
			}
		}
		if folder == "" && b.Tree.IsDir(stem) {
			folder = stem
		}
	}
	return folder
}

// redirect adds a stand-in for a name that has moved, if it has.
func (b *bundler) redirect(root, collection string, below []string) {
	r, err := b.runtime(collection, b.search)
	for depth := len(below); err == nil && depth > 0; depth-- {
		old := strings.Join(below[:depth], ".")
		target := r.route("module_utils", old).redirect
		if target == "" || b.Files[root+"."+old].Source != nil {
			continue
		}
		if to, rest := split(target); to == builtin {
			target = coreUtils + "." + rest
		} else if !strings.HasPrefix(target, "ansible_collections.") && !strings.HasPrefix(target, coreUtils) {
			target = "ansible_collections." + to + ".plugins.module_utils." + rest
		}
		text := fmt.Appendf(nil, "import sys\nimport %s\nsys.modules[__name__] = sys.modules[%[1]q]\n", target)
		b.add(root+"."+old, File{Source: newSource(text)})
		return
	}
}

// seal works out what depends on the whole set of files.
func (b *bundler) seal() {
	listing := []byte(b.Main)
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		listing = fmt.Appendf(listing, "\n%s %s %t", name, b.Files[name].ID, b.Files[name].Package)
	}
	b.ID = idOf(listing)
	if b.replaced {
		return
	}
	for _, name := range implied {
		if b.Files[name].Core {
			b.Warm = append(b.Warm, name)
		}
	}
	b.Warm = append(b.Warm, slices.Sorted(maps.Keys(b.warm))...)
}
