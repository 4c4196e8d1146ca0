package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/drover/drover/internal/template/jinja/syntax"
)

// load returns the template that names, one or a list to try in turn, stands for.
func (r *run) load(names any) (t *Template, err error) {
	if !isSequence(names) {
		return r.loadOne(asString(names))
	}
	err = fmt.Errorf("an empty list names no template: %w", fs.ErrNotExist)
	for _, name := range slices.DeleteFunc(slices.Clone(items(names)), isUndefined) {
		if t, err = r.loadOne(asString(name)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return t, err
}

func (r *run) loadOne(name string) (*Template, error) {
	if t, ok := r.loaded[name]; ok {
		return t, nil
	}
	r.noteImpure()
	loader := r.Load
	if o := r.template.file; o != nil && o.Load != nil {
		loader = o.Load
	}
	if loader == nil {
		return nil, fmt.Errorf("cannot load the template '%s': %w", name, fs.ErrNotExist)
	}
	r.spend(stepsPerFile)
	src, path, err := r.loadInOrder(loader, name)
	if err != nil {
		return nil, fmt.Errorf("cannot load the template '%s': %w", name, err)
	}
	t := NewFile(src, Pos{File: path}, FileOptions{})
	t.inherited = &r.tree.Options
	if r.loaded == nil {
		r.loaded, r.modules = map[string]*Template{}, map[*Template]*module{}
	}
	r.loaded[name] = t
	r.allocated(len(src))
	return t, nil
}

// loadInOrder loads a file without waiting for the work before the render, unless that may yet make the file.
func (r *run) loadInOrder(loader Loader, name string) (src, path string, err error) {
	src, path, err = loader(name)
	if r.Order == nil || !r.Order.Ahead() {
		return src, path, err
	}
	if err == nil {
		// A file of that name may yet appear in a folder that is searched earlier.
		if info, err := r.Env.Files.Stat(path); err == nil && r.Order.Read(path, info) && (name == path || r.Order.Read(name, nil)) {
			return src, path, nil
		}
	}
	check(r.AwaitOrder())
	return loader(name)
}

// execOther runs t, which sees f's variables only withContext, and returns its frame.
func (f *frame) execOther(t *Template, out *output, withContext bool) *frame {
	m := f.enter()
	f.spend(stepsPerTemplate)
	inner := f.child()
	if !withContext {
		isolated := *f.run
		isolated.blind, isolated.read = true, nil
		inner = &frame{run: &isolated}
	}
	inner.out, inner.source = out, t
	inner.execTemplate(must(f.Env.compile(t)))
	f.restore(m)
	return inner
}

// snapshot returns a frame with the variables that f has now, whatever is set later.
func (f *frame) snapshot() *frame {
	f.spend(1)
	f.allocated(containerSize + len(f.locals)*2*slotSize)
	c := *f
	c.locals = slices.Clone(f.locals)
	if f.parent != nil {
		c.parent = f.parent.snapshot()
	}
	return &c
}

// module runs t for its exports. Without context that is done once, and all importers share the result.
func (f *frame) module(t *Template, withContext bool) *module {
	if m := f.modules[t]; m != nil && !withContext {
		return m
	}
	m := &module{}
	m.exports = f.snapshot().execOther(t, &m.out, withContext).locals
	if !withContext {
		f.modules[t] = m
	}
	return m
}

func (f *frame) execInclude(s *syntax.Include) {
	t, err := f.load(f.eval(s.Template))
	if s.IgnoreMissing && errors.Is(err, fs.ErrNotExist) {
		return
	}
	f.execOther(must(t, err), f.out, s.WithContext)
}

func (f *frame) execImport(s *syntax.Import) {
	t := must(f.load(f.eval(s.Template)))
	m := f.module(t, s.WithContext)
	if s.As != "" {
		f.locals.set(s.As, m)
	}
	for i, name := range s.Names {
		v, ok := m.attr(name)
		if !ok {
			v = f.undefinedf("the template '%s' does not export the requested name '%s'", t.pos.File, name)
		}
		f.locals.set(s.Aliases[i], v)
	}
}

// A module is an imported template.
type module struct {
	exports bindings
	out     output
}

func (*module) typeName() string { return "TemplateModule" }

func (m *module) attr(name string) (any, bool) {
	v, ok := m.exports.get(name)
	return v, ok && !strings.HasPrefix(name, "_")
}
