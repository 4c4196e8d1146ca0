package jinja

import (
	"slices"

	"github.com/drover/drover/internal/template/jinja/syntax"
)

// This file tells what a template uses without rendering it.

// Uses is what the text of one template mentions.
type Uses struct {
	// The names of plugins, sorted and without repeats.
	Filters, Tests, Lookups []string
	// AskedFilters and AskedTests are the names whose existence it tests, with "is filter" and "is test".
	AskedFilters, AskedTests []string
	// Rendered are the files that the template lookup is given. Loaded are those of include, import and extends.
	Rendered, Loaded []Reference
}

// A Reference is a template's mention of a file.
type Reference struct {
	// Name has {{ and }} around each part that only rendering can tell.
	Name string
	// Pos is where it is mentioned, as nearly as that is known.
	Pos Pos
	// Optional is set if the file need not exist.
	Optional bool
	// Options are the keyword arguments of a lookup that are written as strings.
	Options map[string]string
}

// Uses returns what the text mentions, or its syntax error. It reads no other file.
func (t *Template) Uses() (Uses, error) {
	// A copy is compiled, since t would keep its tree and may never be rendered.
	tree, err := (&Template{src: t.src, pos: t.pos, form: t.form, file: t.file, inherited: t.inherited}).compile()
	if err != nil {
		return Uses{}, err
	}
	var u Uses
	u.add(tree, t.pos)
	for _, statement := range tree.Loads {
		u.addLoad(statement, place{t, statement.SourceLine()}.pos())
	}
	for _, names := range []*[]string{&u.Filters, &u.Tests, &u.Lookups} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return u, nil
}

// Loading returns the template of a file that t includes, imports or extends, which is read with t's options.
func (t *Template) Loading(src string, pos Pos) *Template {
	loaded := NewFile(src, pos, FileOptions{})
	if tree, err := t.compile(); err == nil {
		loaded.inherited = &tree.Options
	}
	return loaded
}

func (u *Uses) add(tree *syntax.Tree, pos Pos) {
	u.Filters = append(u.Filters, tree.Filters...)
	u.Tests = append(u.Tests, tree.Tests...)
	u.AskedFilters = append(u.AskedFilters, tree.AskedFilters...)
	u.AskedTests = append(u.AskedTests, tree.AskedTests...)
	for _, call := range tree.Lookups {
		if len(call.Positional) == 0 {
			continue
		}
		for _, term := range call.Positional {
			if text, ok := term.(*syntax.Const); ok && text.Embedded != nil {
				u.add(text.Embedded, pos)
			}
		}
		name, written := stringLiteral(call.Positional[0])
		if written {
			u.Lookups = append(u.Lookups, name)
		}
		if name == "template" || name == "ansible.builtin.template" || name == "ansible.legacy.template" {
			u.addRendered(call, pos)
		}
	}
}

func (u *Uses) addRendered(call *syntax.Call, pos Pos) {
	options := map[string]string{}
	for i, name := range call.Names {
		if text, ok := stringLiteral(call.Named[i]); ok {
			options[name] = text
		}
	}
	terms := slices.Clone(call.Positional[1:])
	if call.Star != nil {
		terms = append(terms, call.Star)
	}
	for _, name := range spellings(&syntax.List{Items: terms}) {
		u.Rendered = append(u.Rendered, Reference{Name: name, Pos: pos, Options: options})
	}
}

func (u *Uses) addLoad(statement syntax.Stmt, pos Pos) {
	var file syntax.Expr
	var optional bool
	switch s := statement.(type) {
	case *syntax.Extends:
		file = s.Template
	case *syntax.Import:
		file = s.Template
	case *syntax.Include:
		file = s.Template
		_, firstFound := file.(*syntax.List)
		optional = s.IgnoreMissing || firstFound
	}
	for _, name := range spellings(file) {
		u.Loaded = append(u.Loaded, Reference{Name: name, Pos: pos, Optional: optional})
	}
}

func stringLiteral(x syntax.Expr) (string, bool) {
	if c, ok := x.(*syntax.Const); ok {
		text, ok := c.Value.(string)
		return text, ok
	}
	return "", false
}

// unknownPart stands for a part of a name that is no plain variable.
const unknownPart = "{{ ... }}"

// spellings returns each Reference.Name that x could give.
func spellings(x syntax.Expr) []string {
	if text, ok := stringLiteral(x); ok {
		return []string{text}
	}
	switch x := x.(type) {
	case nil:
		return nil
	case *syntax.Name:
		return []string{"{{ " + x.Name + " }}"}
	case *syntax.List:
		return spellingsOfAll(x.Items...)
	case *syntax.Cond:
		return spellingsOfAll(x.Then, x.Else)
	case *syntax.Apply:
		if (x.Name == "default" || x.Name == "d") && len(x.Positional) > 0 {
			return spellingsOfAll(x.X, x.Positional[0])
		}
	case *syntax.Binary:
		switch x.Op {
		case "or":
			return spellingsOfAll(x.X, x.Y)
		case "~", "+":
			return joined(spellings(x.X), spellings(x.Y))
		}
	}
	return []string{unknownPart}
}

func spellingsOfAll(xs ...syntax.Expr) (all []string) {
	for _, x := range xs {
		all = append(all, spellings(x)...)
	}
	return all
}

// joined returns each head followed by each tail.
func joined(heads, tails []string) (all []string) {
	// Choices multiply, so a short expression could stand for more names than fit in memory.
	const mostNames, longestName = 64, 4096
	if len(heads)*len(tails) > mostNames {
		return []string{unknownPart}
	}
	for _, head := range heads {
		for _, tail := range tails {
			if len(head)+len(tail) > longestName {
				return []string{unknownPart}
			}
			all = append(all, head+tail)
		}
	}
	return all
}
