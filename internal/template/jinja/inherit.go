package jinja

import (
	"github.com/drover/drover/internal/template/jinja/syntax"
	"github.com/drover/drover/internal/value"
)

// A family is a template together with those that it extends.
type family struct {
	root   *frame
	blocks map[string][]blockVersion // the most derived first
	parent *Template                 // to run once the current template ends
}

type blockVersion struct {
	*syntax.Block
	source *Template
}

// execTemplate runs a whole template in f, and then each that it extends.
func (f *frame) execTemplate(tree *syntax.Tree) {
	f.family = nil
	for generations := 0; ; generations++ {
		for _, b := range tree.Blocks {
			blocks := f.ownFamily().blocks
			blocks[b.Name] = append(blocks[b.Name], blockVersion{b, f.source})
		}
		if f.exec(tree.Body); f.family == nil || f.family.parent == nil {
			return
		}
		if generations > maxDepth {
			failLimit("recursive loop detected: more than %d templates extend one another", maxDepth)
		}
		f.source, f.family.parent = f.family.parent, nil
		tree = must(f.Env.compile(f.source))
	}
}

func (f *frame) ownFamily() *family {
	if f.family == nil {
		f.family = &family{root: f, blocks: map[string][]blockVersion{}}
		f.locals.set("self", f.family)
	}
	return f.family
}

// silenced reports whether f writes at the top level of a template that extends another.
func (f *frame) silenced() bool {
	return f.family != nil && f.family.parent != nil && f.out == f.family.root.out
}

func (f *frame) execExtends(s *syntax.Extends) {
	if f.ownFamily().parent != nil {
		failf("extended multiple times")
	}
	f.family.parent = must(f.load(f.eval(s.Template)))
}

func (*family) typeName() string { return "TemplateReference" }

func (m *family) attr(name string) (any, bool) {
	return &block{m.root, m.blocks[name]}, m.blocks[name] != nil
}

func (f *frame) execBlock(s *syntax.Block) {
	if f.silenced() {
		return
	}
	versions := f.family.blocks[s.Name]
	if s.Required && len(versions) == 1 {
		failf("Required block '%s' not found", s.Name)
	}
	b := block{choose(s.Scoped, f, f.family.root), versions}
	m := f.enter()
	b.exec(f.out)
	f.restore(m)
}

// A block is what self.name and super are.
type block struct {
	home     *frame
	versions []blockVersion
}

func (b *block) exec(out *output) {
	f := b.home.child()
	f.out, f.source = out, b.versions[0].source
	if super, ok := b.attr("super"); ok {
		f.locals.set("super", super)
	}
	f.exec(b.versions[0].Body)
}

func (*block) typeName() string { return "BlockReference" }

func (b *block) attr(name string) (any, bool) {
	return &block{b.home, b.versions[1:]}, name == "super" && len(b.versions) > 1
}

func (b *block) call(s *scope, args []any, kwargs *value.Dict) (result any) {
	if len(args)+kwargs.Len() > 0 {
		failf("a block takes no arguments")
	}
	defer s.leave(s.enter(), &result)
	var out output
	b.exec(&out)
	return s.finished(&out)
}
