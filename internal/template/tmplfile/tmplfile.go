// Package tmplfile renders a template file, for the template action and lookup.
package tmplfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/controller/files"
	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/template/jinja"
	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// maxSource is the limit of a template's output, and so of any use for its source.
const maxSource = 64 << 20

// File is a template file and how to render it.
type File struct {
	Name    string // as the author wrote it
	Dest    string // the value of template_destpath, which is None if empty
	Files   files.Search
	Keys    vault.Keyring
	Options jinja.FileOptions // Render sets Load
	Vars    *value.Dict       // these beat all other variables
	Cache   *sync.Map         // if not nil, keeps compiled templates for the run
}

// Render finds the file and renders it in c, with the template_* variables and,
// unless c has one, ansible_managed. Includes are searched along f.Files, then
// beside the file. The result is a string unless f.Options.Native is set.
func (f File) Render(c jinja.Context) (any, error) {
	src, found, err := f.load(f.Name)
	if err != nil {
		return nil, err
	}
	if f.verbatim(src) {
		return src, nil
	}
	info, err := f.Files.Stat(found)
	if err != nil {
		return nil, err
	}
	c.Vars = overlay{f.variables(found, info, c), c.Vars}
	f.Files.Dirs = append(slices.Clone(f.Files.Dirs), path.Dir(found))
	return c.Resolve(f.template(src, found))
}

// verbatim reports whether src has nothing to render, and so keeps its own line ends, as in Ansible.
func (f File) verbatim(src string) bool {
	o := f.Options
	starts := []string{cmp.Or(o.VariableStart, "{{"), cmp.Or(o.BlockStart, "{%"), cmp.Or(o.CommentStart, "{#")}
	return o.NewlineSequence == "" && !strings.HasPrefix(src, syntax.Header) &&
		!slices.ContainsFunc(starts, func(start string) bool { return strings.Contains(src, start) })
}

// cacheKey is all that a compiled template depends on. The text is part of it,
// since a run may rewrite its own templates.
type cacheKey struct{ src, found, dirs, options string }

// CacheFor returns the part of a run's cache for templates in fsys, whose
// includes no other file system may answer. It returns nil if there can be none.
func CacheFor(cache *sync.Map, fsys fs.FS) *sync.Map {
	type key struct{ fsys fs.FS }
	if cache == nil || !reflect.ValueOf(fsys).Comparable() {
		return nil
	}
	part, _ := cache.LoadOrStore(key{fsys}, new(sync.Map))
	return part.(*sync.Map)
}

func (f File) template(src, found string) *jinja.Template {
	f.Options.Load = nil
	key := cacheKey{src, found, strings.Join(f.Files.Dirs, "\x00"), fmt.Sprintf("%#v", f.Options)}
	cache := f.Cache
	if cache == nil {
		cache = new(sync.Map)
	}
	t, ok := cache.Load(key)
	if !ok {
		f.Options.Load = File{Files: f.Files, Keys: f.Keys}.load
		t, _ = cache.LoadOrStore(key, jinja.NewFile(src, jinja.Pos{File: found, Line: 1}, f.Options))
	}
	return t.(*jinja.Template)
}

func (f File) load(name string) (src, found string, err error) {
	if found, err = f.Files.Find("templates", name); err != nil {
		return "", "", err
	}
	data, err := f.Files.ReadLimited(found, maxSource)
	if err != nil {
		return "", "", err
	}
	if data, err = f.Keys.Open(data); err != nil {
		return "", "", fmt.Errorf("%s: %w", found, err)
	}
	return string(data), found, nil
}

func (f File) variables(found string, info fs.FileInfo, c jinja.Context) *value.Dict {
	base := c.Vars
	host, _ := os.Hostname() // an unknown name stays empty
	vars := value.NewDict(
		"template_host", host,
		"template_path", f.Name,
		"template_fullpath", found,
		"template_mtime", jinja.WallClock(info.ModTime().Local()),
		"template_run_date", jinja.WallClock(jinja.Now(c.Ctx)),
		"template_uid", owner(info),
		"template_destpath", nil,
	)
	if f.Dest != "" {
		vars.Set("template_destpath", f.Dest)
	}
	if _, ok := (overlay{base: base}).Var("ansible_managed"); !ok {
		vars.Set("ansible_managed", "Ansible managed")
	}
	vars.Update(f.Vars)
	return vars
}

// overlay is a dictionary laid over variables, which may be nil.
type overlay struct {
	top  *value.Dict
	base jinja.Vars
}

func (o overlay) Var(name string) (any, bool) {
	if v, ok := o.top.Get(name); ok || o.base == nil {
		return v, ok
	}
	return o.base.Var(name)
}

func (o overlay) Names() (names []string) {
	if o.base != nil {
		names = slices.Clone(o.base.Names())
	}
	for key := range o.top.All() {
		if name, ok := key.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
