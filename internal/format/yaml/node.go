// Package yaml reads YAML as Ansible does: version 1.1 scalars, ordered
// mappings, merge keys, and the tags !unsafe and !vault.
package yaml

import (
	"fmt"
	"sync"

	"github.com/drover/drover/internal/value"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of Node.
const (
	Scalar Kind = iota
	List
	Map
)

// Pos is a place in a file. Line and Col count from 1; zero means unknown.
type Pos struct {
	File      string
	Line, Col int
}

// String returns file:line:column, less the parts that are unknown.
func (p Pos) String() string {
	file := p.File
	if file == "" {
		file = "<text>"
	}
	switch {
	case p.Line == 0:
		return file
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", file, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", file, p.Line, p.Col)
}

// Pair is one entry of a mapping.
type Pair struct{ Key, Value *Node }

// Node is a value and its place. Nodes are immutable and safe for concurrent
// use; an alias is the same Node as its anchor. Methods accept a nil Node,
// which reads as null.
type Node struct {
	Kind   Kind
	Pos    Pos
	Items  []*Node // of a List
	Pairs  []Pair  // of a Map, with merges and duplicates applied
	Unsafe bool    // under !unsafe: never a template

	source *source
	scalar any
	size   int // nodes below and including this one, with aliases expanded
	height int
	once   sync.Once
	value  any
}

// Get returns the value of a mapping's string key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, p := range n.Pairs {
		if text, ok := p.Key.Text(); ok && text == key {
			return p.Value
		}
	}
	return nil
}

// Text returns a string scalar as written, templates included.
func (n *Node) Text() (string, bool) {
	if n == nil {
		return "", false
	}
	text, ok := n.scalar.(string)
	return text, ok
}

// IsNull reports whether n is nil or a null scalar.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Scalar && n.scalar == nil }

// Value returns the canonical value, which is shared and must not be changed.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	n.once.Do(func() { n.value = n.convert() })
	return n.value
}

func (n *Node) convert() any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		dict := &value.Dict{}
		for _, p := range n.Pairs {
			dict.Set(p.Key.scalar, p.Value.Value())
		}
		return dict
	}
	if text, ok := n.Text(); ok && !n.Unsafe && n.source.template != nil {
		return n.source.template(text, n.Pos)
	}
	return n.scalar
}

// Errorf returns an *Error that points at n. It understands %w.
func (n *Node) Errorf(format string, args ...any) error {
	if n == nil || n.source == nil {
		return &Error{Err: fmt.Errorf(format, args...)}
	}
	return n.source.errorAt(n.Pos, fmt.Errorf(format, args...))
}
