package jinja

import (
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// A run is one rendering of a template, together with those that it includes.
type run struct {
	*scope
	template *Template
	tree     *syntax.Tree
	// read keeps the containers that were read from variables, so that a change
	// to one lasts for the rest of this run and reaches no other.
	read    bindings
	blind   bool // to the variables, as an import without context is; its lookups are not
	loaded  map[string]*Template
	modules map[*Template]*module
	jump    *syntax.Jump // that is on its way to its loop; no statement runs until it gets there
}

// A frame is a lexical scope, and where its output goes.
type frame struct {
	*run
	parent *frame
	locals bindings
	out    *output
	source *Template // whose statements are running
	family *family
}

type binding struct {
	name  string
	value any
}

type bindings []binding

func (b bindings) get(name string) (any, bool) {
	for i := range b {
		if b[i].name == name {
			return b[i].value, true
		}
	}
	return nil, false
}

func (b *bindings) set(name string, v any) {
	if i := slices.IndexFunc(*b, func(e binding) bool { return e.name == name }); i >= 0 {
		(*b)[i].value = v
	} else {
		*b = append(*b, binding{name, v})
	}
}

func (f *frame) child() *frame {
	c := *f
	c.parent, c.locals = f, nil
	return &c
}

func (f *frame) variable(name string) any {
	for at := f; at != nil; at = at.parent {
		if v, ok := at.locals.get(name); ok {
			return v
		}
	}
	if v, ok := f.read.get(name); ok {
		return v
	}
	if f.vars != nil && !f.blind {
		if raw, ok := f.stored(name); ok {
			v := f.wrap(raw)
			if isMutable(v) {
				f.read = append(f.read, binding{name, v})
			}
			return v
		}
	}
	if v, ok := f.lib.globals[name]; ok {
		return v
	}
	return &undefined{at: f.at, name: name}
}

// render evaluates t. If it fails or uses an undefined value, the result is undefined.
func (s *scope) render(t *Template) any {
	tree, err := s.Env.compile(t)
	if err != nil {
		return s.failed(err)
	}
	v := s.renderTree(t, tree)
	if text, ok := v.(string); ok && t.form != exprForm {
		// Jinja drops a final newline, and Ansible puts back as many as the source had.
		if lost := trailingNewlines(t.src) - trailingNewlines(text); lost > 0 {
			return value.JoinText([]string{text, strings.Repeat(t.newline(), lost)}, func() {})
		}
	} else if t.form == fileForm && !t.file.Native && !is[*undefined](v) {
		if isOmit(v) {
			return s.failed(place{t, 1}.locate(errors.New("the whole template is omit, which has no text")))
		}
		return printed(v)
	}
	return v
}

func trailingNewlines(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }

func (s *scope) renderTree(t *Template, tree *syntax.Tree) (result any) {
	defer s.settle(s.enter(), &result)
	all := &struct {
		run   run
		frame frame
		out   output
	}{run: run{scope: s, template: t, tree: tree}}
	all.frame = frame{run: &all.run, out: &all.out, source: t}
	all.frame.execTemplate(tree)
	return s.finished(&all.out)
}

// output gathers what is printed. A lone value keeps its type.
type output struct {
	count int
	first any
	text  []byte
	// long belongs at longAt in text. It is kept apart, so that "{{ all }}{{ more }}" need not copy it.
	long   string
	longAt int
}

func (o *output) print(v any) {
	switch {
	case v == nil:
	case o.count == 0:
		o.count, o.first = 1, defined(v)
	default:
		o.write(printed(v))
	}
}

func (o *output) write(s string) {
	if o.first != nil {
		o.add(printed(o.first))
		o.first = nil
	}
	checkText(len(o.text) + len(o.long) + len(s))
	o.count++
	o.add(s)
}

func (o *output) add(s string) {
	if len(s) < value.LongText || len(s) <= len(o.text)+len(o.long) {
		o.text = append(o.text, s...)
		return
	}
	o.text = slices.Insert(o.text, o.longAt, []byte(o.long)...)
	o.long = s
	o.longAt = len(o.text)
}

// finished returns the result of an output, and pays for it unless it is a lone value, which is only handed on.
func (s *session) finished(o *output) any {
	switch {
	case o.first != nil || o.count == 0:
		return o.first
	case o.long == "":
		return s.copied(string(o.text))
	case len(o.long) < len(o.text):
		return s.copied(o.String())
	}
	return s.concatenate([]string{string(o.text[:o.longAt]), o.long, string(o.text[o.longAt:])})
}

// String returns all that was written.
func (o *output) String() string {
	return string(o.text[:o.longAt]) + o.long + string(o.text[o.longAt:])
}

// printed returns v as it looks among other text.
func printed(v any) string {
	switch v.(type) {
	case *list, tuple, *dict:
		return repr(inert(export(v)))
	}
	if v == nil || isOmit(v) {
		return ""
	}
	return text(v)
}

// capture runs body in f and returns its output.
func (f *frame) capture(body []syntax.Stmt) any {
	f.out = &output{}
	f.exec(body)
	return f.finished(f.out)
}

func (f *frame) exec(body []syntax.Stmt) {
	height := len(f.held)
	f.held = append(f.held, f)
	for _, s := range body {
		f.at = place{f.source, s.SourceLine()}
		room := cap(f.out.text)
		f.execOne(s)
		if grown := cap(f.out.text) - room; grown > 0 {
			f.allocated(grown)
		}
		f.release(height + 1)
		if f.jump != nil {
			break
		}
	}
	f.release(height)
}

func (f *frame) execOne(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Text:
		if !f.silenced() {
			f.out.write(s.Text)
		}
	case *syntax.Print:
		if f.silenced() {
			return
		}
		// A jump out of a filter block, as out of a set block, drops what the block has gathered.
		if v := f.evalForText(s.X); f.jump == nil {
			f.out.print(v)
		}
	case *syntax.Do:
		f.eval(s.X)
	case *syntax.Jump:
		f.jump = s
	case *syntax.If:
		f.exec(choose(truthy(f.eval(s.Test)), s.Then, s.Else))
	case *syntax.For:
		f.execFor(s, f.eval(s.Over), 1)
	case *syntax.Set:
		if v := f.eval(s.Value); f.jump == nil {
			f.assign(s.Target, v)
		}
	case *syntax.With:
		inner := f.child()
		for i, target := range s.Targets {
			inner.assign(target, f.eval(s.Values[i]))
		}
		inner.exec(s.Body)
	case *syntax.Macro:
		f.locals.set(s.Name, f.made(&macro{s, f}))
	case *syntax.CallBlock:
		f.out.print(f.evalCall(s.Call, &macro{s.Caller, f}))
	case *syntax.Block:
		f.execBlock(s)
	case *syntax.Extends:
		f.execExtends(s)
	case *syntax.Include:
		f.execInclude(s)
	case *syntax.Import:
		f.execImport(s)
	}
}

func (f *frame) assign(target syntax.Expr, v any) {
	switch t := target.(type) {
	case *syntax.Name:
		f.locals.set(t.Name, v)
	case *syntax.Attr:
		ns, ok := f.eval(t.X).(*namespace)
		if !ok {
			failf("cannot assign attribute on non-namespace object")
		}
		ns.attrs.Set(t.Key, v)
	case *syntax.Tuple:
		values := items(v)
		if len(values) != len(t.Items) {
			failf("%s values to unpack (expected %d, got %d)",
				choose(len(values) < len(t.Items), "not enough", "too many"), len(t.Items), len(values))
		}
		for i, inner := range t.Items {
			f.assign(inner, values[i])
		}
	}
}
