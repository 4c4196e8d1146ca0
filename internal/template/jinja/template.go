// Package jinja renders Jinja templates as ansible-core does: with Python's
// values and methods, native result types, and variables that are worked out
// only when they are used.
//
// Only a *Template is ever evaluated; a string is always text. Inside the
// package a failure is a panic, which the methods of Context turn into an error.
package jinja

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/drover/drover/internal/template/jinja/syntax"
)

// Pos is where a template was written. Parts that are unknown are zero.
type Pos struct {
	File      string
	Line, Col int
}

// String returns file:line:col, as far as it is known.
func (p Pos) String() string {
	switch {
	case p.File == "" || p.Line == 0:
		return p.File
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// A Loader finds the template that an include, import or extends tag names.
// If there is none, its error wraps fs.ErrNotExist.
type Loader = func(name string) (src, path string, err error)

// FileOptions say how a template file is read. The zero value is Ansible's default.
type FileOptions struct {
	NoTrimBlocks, LstripBlocks bool
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	NewlineSequence            string
	// Native lets output made of one value keep its type, as in lookup('template').
	Native bool
	Load   Loader
}

type form int

const (
	valueForm form = iota
	exprForm
	fileForm
)

// A Template is a value.Deferred. It is compiled on first use, and any number
// of goroutines may render it at once.
type Template struct {
	src  string
	pos  Pos
	form form
	file *FileOptions
	// inherited are the options of the template that includes this one.
	inherited *syntax.Options

	once sync.Once
	tree *syntax.Tree
	err  error

	// traced says that its result may be worth keeping. Most are not, and tracing would only slow them.
	traced atomic.Bool
}

// NewTemplate returns the template of a YAML value. Output made of one value
// keeps its type, and a backslash between {{ and }} is literal.
func NewTemplate(src string, pos Pos) *Template { return &Template{src: src, pos: pos} }

// NewExpr returns a bare expression, as written after `when:`.
func NewExpr(src string, pos Pos) *Template { return &Template{src: src, pos: pos, form: exprForm} }

// NewFile returns the template of a file, which renders to a string.
func NewFile(src string, pos Pos, o FileOptions) *Template {
	return &Template{src: src, pos: pos, form: fileForm, file: &o}
}

// HasTemplate reports whether Ansible would render s rather than take it as it is.
func HasTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#") ||
		strings.HasPrefix(s, syntax.Header)
}

// Source returns the text as the author wrote it.
func (t *Template) Source() string { return t.src }

// MarshalText returns the source, which is what JSON then shows.
func (t *Template) MarshalText() ([]byte, error) { return []byte(t.src), nil }

// Pos returns where the template was written.
func (t *Template) Pos() Pos { return t.pos }

func (t *Template) compile() (*syntax.Tree, error) {
	t.once.Do(func() {
		t.tree, t.err = t.parse()
		if e, ok := errors.AsType[*syntax.Error](t.err); ok {
			t.err = &Error{place{t, e.Line}.pos(), e}
		}
	})
	return t.tree, t.err
}

// Check returns the syntax error of t, for which a tag counts too if its extension is not on.
func (e *Env) Check(t *Template) error {
	_, err := e.compile(t)
	return err
}

// compile judges extensions apart from parsing, since a template may be rendered under more than one Env.
func (e *Env) compile(t *Template) (*syntax.Tree, error) {
	tree, err := t.compile()
	switch {
	case err != nil:
		return nil, err
	case tree.Do != 0 && !e.Do:
		return nil, t.needs(tree.Do, "the tag 'do' needs jinja2.ext.do")
	case tree.Jump != 0 && !e.LoopControls:
		return nil, t.needs(tree.Jump, "the tags 'break' and 'continue' need jinja2.ext.loopcontrols")
	}
	return tree, nil
}

func (t *Template) needs(at syntax.At, what string) error {
	line := at.SourceLine()
	return &Error{place{t, line}.pos(), &syntax.Error{Line: line, Msg: what + " in the setting jinja2_extensions"}}
}

func (t *Template) parse() (*syntax.Tree, error) {
	switch o := t.file; {
	case t.inherited != nil:
		options := *t.inherited
		options.LiteralBackslashes, options.NoHeader = false, true
		return syntax.Parse(t.src, options)
	case t.form == fileForm:
		return syntax.Parse(t.src, syntax.Options{
			BlockStart: o.BlockStart, BlockEnd: o.BlockEnd,
			VariableStart: o.VariableStart, VariableEnd: o.VariableEnd,
			CommentStart: o.CommentStart, CommentEnd: o.CommentEnd,
			NoTrimBlocks: o.NoTrimBlocks, LstripBlocks: o.LstripBlocks, Newline: o.NewlineSequence,
		})
	case t.form == exprForm && !t.delimited():
		return syntax.ParseExpr(t.src)
	}
	return syntax.Parse(t.src, syntax.Options{LiteralBackslashes: true})
}

func (t *Template) newline() string {
	if t.file != nil && t.file.NewlineSequence != "" {
		return t.file.NewlineSequence
	}
	return "\n"
}

// delimited reports whether an expression was written as a whole template.
func (t *Template) delimited() bool {
	s := strings.TrimSpace(t.src)
	return len(s) >= 4 && s[0] == '{' && s[len(s)-1] == '}' &&
		strings.IndexByte("{%#", s[1]) >= 0 && strings.IndexByte("}%#", s[len(s)-2]) >= 0
}

// A place is a line of a template.
type place struct {
	template *Template
	line     int
}

// pos gives the line itself for a file. A YAML value's lines may be folded, so it gives the start.
func (p place) pos() Pos {
	switch t := p.template; {
	case t == nil:
		return Pos{}
	case t.form == fileForm:
		return Pos{File: t.pos.File, Line: max(t.pos.Line, 1) + max(p.line, 1) - 1}
	}
	return p.template.pos
}
