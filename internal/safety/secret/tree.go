package secret

import (
	"bytes"
	"strings"
)

// minLength is the length from which a secret is masked wherever it appears. A
// shorter one is masked only as a whole word, or it would blot out all other text.
const minLength = 4

// tree is a radix tree of strings. Unlike a compiled matcher it takes one more at
// no cost to the others, and a run may learn a password with each of its hosts.
type tree struct {
	roots [256]*node // by first byte
}

type node struct {
	label    string // never empty
	ends     bool   // a string ends here
	initials []byte // of the children's labels
	children []*node
}

func (n *node) child(initial byte) *node {
	if i := bytes.IndexByte(n.initials, initial); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) adopt(child *node) {
	n.initials = append(n.initials, child.label[0])
	n.children = append(n.children, child)
}

// insert adds text, which is not empty.
func (t *tree) insert(text string) {
	if t.roots[text[0]] == nil {
		t.roots[text[0]] = &node{label: text}
	}
	n := t.roots[text[0]]
	for {
		shared := 0
		for shared < min(len(text), len(n.label)) && text[shared] == n.label[shared] {
			shared++
		}
		if shared < len(n.label) {
			lower := *n
			lower.label = n.label[shared:]
			*n = node{label: n.label[:shared]}
			n.adopt(&lower)
		}
		text = text[shared:]
		if text == "" {
			n.ends = true
			return
		}
		if n.child(text[0]) == nil {
			n.adopt(&node{label: text})
		}
		n = n.child(text[0])
	}
}

// longest returns the length of the longest string that text starts with, or 0.
// open reports that the answer could change if text went on.
func (t *tree) longest(text string, inWord bool) (length int, open bool) {
	depth := 0
	for n := t.roots[text[0]]; n != nil; n = n.child(text[depth]) {
		if !strings.HasPrefix(text[depth:], n.label) {
			return length, strings.HasPrefix(n.label, text[depth:])
		}
		depth += len(n.label)
		atEnd := depth == len(text)
		short := depth < minLength
		if n.ends && (!short || !inWord && (atEnd || !isWordByte(text[depth]))) {
			length = depth
		}
		if atEnd {
			return length, short || len(n.children) > 0
		}
	}
	return length, false
}

func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
