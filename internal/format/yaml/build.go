package yaml

import (
	"fmt"
	"slices"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/drover/drover/internal/format/vault"
	"github.com/drover/drover/internal/value"
)

// Limits that keep a small file from exhausting the host program.
const (
	maxDepth      = 500
	maxAliasNodes = 5_000_000 // values that the aliases of one file may stand for
	bytesPerNode  = 64        // a long string counts as one value for each of these
)

// builder turns the parser's nodes into Nodes.
type builder struct {
	*Loader
	source    *source
	untrusted bool
	anchors   map[anchor]*Node // nil while the anchor's own content is built
	aliased   int
}

type anchor struct {
	raw    *goyaml.Node
	unsafe bool
}

func (l *Loader) builder(s *source) *builder {
	return &builder{Loader: l, source: s, anchors: map[anchor]*Node{}}
}

func (b *builder) build(raw *goyaml.Node, unsafe bool) (*Node, error) {
	n := &Node{Pos: Pos{b.source.file, raw.Line, raw.Column}, Unsafe: unsafe || raw.Tag == "!unsafe", source: b.source}
	if raw.Kind == goyaml.AliasNode {
		return b.alias(n, anchor{raw.Alias, unsafe})
	}
	if raw.Anchor != "" {
		b.anchors[anchor{raw, unsafe}] = nil
		defer func() { b.anchors[anchor{raw, unsafe}] = n }()
	}
	n.size = 1 + len(raw.Value)/bytesPerNode
	if raw.Kind == goyaml.ScalarNode {
		return n, b.scalar(n, raw)
	}
	return n, b.collection(n, raw)
}

func (b *builder) alias(at *Node, a anchor) (n *Node, err error) {
	n, known := b.anchors[a]
	if !known {
		if n, err = b.build(a.raw, a.unsafe); err != nil {
			return nil, err
		}
	}
	if n == nil {
		return nil, at.Errorf("an alias refers to the value that contains it")
	}
	if b.aliased += n.size; b.aliased > maxAliasNodes {
		return nil, at.Errorf("aliases expand to more than %d values", maxAliasNodes)
	}
	return n, nil
}

func explicitTag(raw *goyaml.Node) string {
	if raw.Style&goyaml.TaggedStyle == 0 || raw.Tag == "!" {
		return ""
	}
	return raw.Tag
}

func isPlain(raw *goyaml.Node) bool { return raw.Style&^goyaml.TaggedStyle == 0 }

func (b *builder) scalar(n *Node, raw *goyaml.Node) error {
	tag := explicitTag(raw)
	switch {
	case (tag == "!vault" || tag == "!vault-encrypted") && !b.untrusted:
		n.scalar = vault.NewSecret(raw.Value, b.Keys)
		return nil
	case (tag == "" || tag == "!unsafe") && isPlain(raw):
		tag = plainTag(raw.Value)
	case tag == "" || tag == "!unsafe":
		tag = "!!str"
	}
	var ok bool
	if n.scalar, ok = construct(tag, raw.Value); !ok {
		return b.badTag(n, tag)
	}
	return nil
}

func (b *builder) badTag(n *Node, tag string) error {
	if b.source.private { // an unquoted password that starts with ! reads as a tag
		tag = "its type"
	}
	return n.Errorf("YAML parsing failed: the value cannot be read as %s; if it is text, put it in quotes", tag)
}

func (b *builder) collection(n *Node, raw *goyaml.Node) error {
	tag := explicitTag(raw)
	if !slices.Contains([]string{"", "!unsafe", "!!map", "!!seq", "!!set", "!!omap", "!!pairs", "!!python/dict"}, tag) {
		return b.badTag(n, tag)
	}
	children := make([]*Node, len(raw.Content))
	for i, content := range raw.Content {
		child, err := b.build(content, n.Unsafe)
		if err != nil {
			return err
		}
		children[i] = child
		n.size += child.size
		n.height = max(n.height, child.height+1)
	}
	if n.height > maxDepth {
		return n.Errorf("values are nested more than %d deep", maxDepth)
	}
	if tag == "!!omap" || tag == "!!pairs" {
		return b.pairList(n, raw, children)
	}
	if raw.Kind == goyaml.SequenceNode {
		n.Kind, n.Items = List, children
		return nil
	}
	n.Kind = Map
	err := b.mapping(n, raw, children)
	if tag == "!!set" {
		for _, p := range n.Pairs {
			n.Items = append(n.Items, p.Key)
		}
		n.Kind, n.Pairs = List, nil
	}
	return err
}

// pairList reads a list of mappings with one entry each. As in Python, it becomes a list of pairs.
func (b *builder) pairList(n *Node, raw *goyaml.Node, entries []*Node) error {
	if raw.Kind != goyaml.SequenceNode {
		return b.badTag(n, raw.Tag)
	}
	n.Kind = List
	for _, entry := range entries {
		if len(entry.Pairs) != 1 {
			return entry.Errorf("YAML parsing failed: each item of %s must be a mapping with one key", raw.Tag)
		}
		n.Items = append(n.Items, &Node{
			Kind: List, Items: []*Node{entry.Pairs[0].Key, entry.Pairs[0].Value},
			Pos: entry.Pos, Unsafe: entry.Unsafe, source: entry.source, size: entry.size, height: entry.height,
		})
	}
	return nil
}

// mapping lays merged entries first, weakest first, and the mapping's own over them.
func (b *builder) mapping(n *Node, raw *goyaml.Node, children []*Node) error {
	var merged, own []Pair
	for i := 0; i+1 < len(children); i += 2 {
		key, val := children[i], children[i+1]
		switch {
		case key.Kind != Scalar:
			e := b.source.errorAt(n.Pos, fmt.Errorf("YAML parsing failed: a key cannot be a mapping or a list"))
			e.Hint = hint("", b.source.line(n.Pos.Line))
			return e
		case key.scalar == "<<" && isPlain(raw.Content[i]):
			pairs, err := mergedPairs(val)
			if err != nil {
				return err
			}
			merged = append(merged, pairs...)
		default:
			own = append(own, Pair{key, val})
		}
	}
	var duplicates []*Node
	n.Pairs = lastWins(own, func(key *Node) { duplicates = append(duplicates, key) })
	for _, key := range duplicates {
		if err := b.duplicate(key); err != nil {
			return err
		}
	}
	if merged != nil {
		n.Pairs = lastWins(append(merged, n.Pairs...), func(*Node) {})
	}
	return nil
}

func mergedPairs(n *Node) (pairs []Pair, err error) {
	maps := []*Node{n}
	if n.Kind == List {
		maps = n.Items
	}
	for _, m := range slices.Backward(maps) {
		if m.Kind != Map {
			return nil, m.Errorf("YAML parsing failed: << takes a mapping or a list of mappings")
		}
		pairs = append(pairs, m.Pairs...)
	}
	return pairs, nil
}

// lastWins gives each key its first place and its last value, in place.
func lastWins(pairs []Pair, repeated func(key *Node)) []Pair {
	var places value.Dict
	kept := pairs[:0]
	for _, p := range pairs {
		if i, ok := places.Get(p.Key.scalar); ok {
			repeated(p.Key)
			kept[i.(int)] = p
			continue
		}
		places.Set(p.Key.scalar, len(kept))
		kept = append(kept, p)
	}
	return kept
}

// duplicate refuses a repeated key, or warns of it.
func (b *builder) duplicate(key *Node) error {
	name := fmt.Sprintf(" %q", fmt.Sprint(key.scalar))
	if b.source.encrypted {
		name = ""
	}
	if b.RefuseDuplicates {
		return b.source.errorAt(key.Pos, fmt.Errorf("Found duplicate mapping key%s", name))
	}
	if b.Warn != nil {
		b.Warn(fmt.Sprintf("%s: Found duplicate mapping key%s. Using last defined value only.", key.Pos, name))
	}
	return nil
}
