// Package yamlout writes YAML with the layout and quoting of Ansible's to_yaml,
// so that files which Ansible wrote are found unchanged.
package yamlout

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

// Flow says which lists and mappings are written in brackets.
type Flow int

// The choices of Flow.
const (
	FlowNone   Flow = iota
	FlowLeaves      // those that hold only scalars
	FlowAll
)

// Options are those of PyYAML's dump.
type Options struct {
	Indent, Width int // 2 and 80 if out of range; a negative Width has no limit
	Flow          Flow
	Style         byte // 0, or the ", ' or | that every scalar should have
	Start, End    bool // write --- and ...
	MaxSize       int
	Scalar        func(any) string // Python's str
	// Encrypted returns the !vault value that a string is, if it is one.
	Encrypted func(string) (string, bool)
}

// Format returns a resolved value as a document, and whether that fits in MaxSize.
func Format(v any, o Options) (text string, fits bool) {
	if o.Indent < 2 || o.Indent > 9 {
		o.Indent = 2
	}
	if o.Width < 0 {
		o.Width = math.MaxInt
	} else if o.Width <= 2*o.Indent {
		o.Width = 80
	}
	w := writer{Options: o, spaced: true, leading: true}
	if o.Start {
		w.token("---")
	}
	w.node(v, site{indent: -1})
	w.line(0)
	if o.End || w.openEnded {
		w.put("...\n")
	}
	return w.out.String(), !w.full()
}

type writer struct {
	Options
	out       strings.Builder
	column    int
	spaced    bool // the last character separates tokens
	leading   bool // the line has only indentation and dashes so far
	openEnded bool // the last scalar keeps its trailing blank lines
}

// A site is where a node stands.
type site struct {
	indent                 int // of the enclosing collection, or -1
	inFlow, isKey, isValue bool
}

func (w *writer) full() bool { return w.out.Len() > w.MaxSize }

func (w *writer) put(s string) {
	if !w.full() {
		w.out.WriteString(s)
	}
	w.column += utf8.RuneCountInString(s)
	w.spaced, w.leading = false, false
}

// token writes s, after a space if one is needed.
func (w *writer) token(s string) {
	if !w.spaced {
		w.put(" ")
	}
	w.put(s)
}

func (w *writer) newline() {
	w.put("\n")
	w.column, w.spaced, w.leading = 0, true, true
}

// line moves to column indent, on a new line unless this one is still empty.
func (w *writer) line(indent int) {
	if !w.leading || w.column > indent || w.column == indent && !w.spaced {
		w.newline()
	}
	w.put(strings.Repeat(" ", indent-w.column))
	w.spaced, w.leading = true, true
}

// marker starts a line with -, ? or :, which a nested collection may share.
func (w *writer) marker(indent int, s string) {
	w.line(indent)
	w.token(s)
	w.leading = true
}

// members returns a list's members, or a mapping's keys and values in turn.
func members(v any) (all []any, isCollection bool) {
	if d, ok := v.(*value.Dict); ok {
		for key, member := range d.All() {
			all = append(all, key, member)
		}
		return all, true
	}
	all, isCollection = v.([]any)
	return all, isCollection
}

// needsLines reports whether v keeps the collection that it is in from being a leaf.
func (w *writer) needsLines(v any) bool {
	switch v.(type) {
	case []any, *value.Dict:
		return true
	}
	return w.isVaulted(v)
}

func (w *writer) isVaulted(v any) bool {
	text, ok := v.(string)
	if ok {
		_, ok = w.Encrypted(text)
	}
	return ok
}

func (w *writer) node(v any, at site) {
	w.openEnded = false
	all, ok := members(v)
	_, isMapping := v.(*value.Dict)
	switch leaf := w.Style == 0 && !slices.ContainsFunc(all, w.needsLines); {
	case w.full():
	case !ok:
		w.scalar(v, at)
	case at.inFlow || len(all) == 0 || w.Flow == FlowAll || w.Flow == FlowLeaves && leaf:
		w.flow(all, isMapping, site{indent: max(at.indent, 0) + w.Indent, inFlow: true})
	case isMapping:
		w.blockMapping(all, w.deeper(at.indent))
	case at.isValue && !w.leading:
		w.blockList(all, at.indent)
	default:
		w.blockList(all, w.deeper(at.indent))
	}
}

func (w *writer) deeper(indent int) int {
	if indent < 0 {
		return 0
	}
	return indent + w.Indent
}

func (w *writer) blockList(all []any, indent int) {
	for _, v := range all {
		w.marker(indent, "-")
		w.node(v, site{indent: indent})
	}
}

func (w *writer) blockMapping(all []any, indent int) {
	for pair := range slices.Chunk(all, 2) {
		if w.isShortKey(pair[0]) {
			w.line(indent)
			w.node(pair[0], site{indent: indent, isKey: true})
			w.put(":")
		} else {
			w.marker(indent, "?")
			w.node(pair[0], site{indent: indent})
			w.marker(indent, ":")
		}
		w.node(pair[1], site{indent: indent, isValue: true})
	}
}

func (w *writer) isShortKey(key any) bool {
	s, _ := key.(string)
	return len(s) <= 128 && !strings.ContainsAny(s, lineBreaks) && !w.isVaulted(key)
}

func (w *writer) flow(all []any, isMapping bool, at site) {
	brackets, stride := "[]", 1
	if isMapping {
		brackets, stride = "{}", 2
	}
	w.token(brackets[:1])
	w.spaced = true
	for i := 0; i < len(all); i += stride {
		if i > 0 {
			w.put(",")
		}
		w.foldIfLong(at.indent)
		if isMapping {
			w.flowKey(all[i], at)
		}
		w.node(all[i+stride-1], at)
	}
	w.put(brackets[1:])
}

func (w *writer) foldIfLong(indent int) {
	if w.column > w.Width {
		w.line(indent)
	}
}

func (w *writer) flowKey(key any, at site) {
	if at.isKey = w.isShortKey(key); at.isKey {
		w.node(key, at)
		w.put(":")
		return
	}
	w.token("?")
	w.node(key, at)
	w.foldIfLong(at.indent)
	w.token(":")
}
