package jinja

import (
	"reflect"
	"strings"
	"unsafe"
	"weak"

	"github.com/drover/drover/internal/value"
)

// Markup is text that is ready for HTML, as escape, safe and tojson give it. It is not
// escaped a second time, and plain text that is added to it or formatted into it is
// escaped. Like a !vault value, it is an ordinary string that is recognised by where
// its bytes are. It is markup until the end of the render that made it.

// A markupSet does not keep its texts in memory. An entry whose pointer is gone stands for none.
type markupSet map[textIdentity]weak.Pointer[byte]

const stepsPerMarkup = 8 // which bounds the size of the set

func (s *session) isMarkup(v any) bool {
	if s.markup == nil {
		return false
	}
	text, ok := v.(string)
	return ok && s.markup[textIdentity{textAddress(text), len(text)}].Value() != nil
}

// asMarkup returns a copy of text that is markup.
func (s *session) asMarkup(text string) any { return s.noteMarkup(strings.Clone(text)) }

// noteMarkup makes markup of a text that no plain value shares.
func (s *session) noteMarkup(text string) any {
	v := any(text)
	if text == "" {
		// Empty text needs an address too, which a plain conversion to an interface would drop.
		empty := unsafe.String(new(byte), 0)
		text = empty
		v = reflect.ValueOf(&empty).Elem().Interface()
	}
	s.spend(stepsPerMarkup)
	s.spoil() // A later render would take it for plain text.
	if s.markup == nil {
		s.markup = markupSet{}
	}
	s.markup[textIdentity{textAddress(text), len(text)}] = weak.Make(unsafe.StringData(text))
	return v
}

// escaped returns v as HTML.
func (s *session) escaped(v any) string {
	if s.isMarkup(v) {
		return v.(string)
	}
	return escapeHTML(str(v))
}

// addMarkup is a + b for two strings, of which one at least is markup.
func (s *session) addMarkup(a, b any) any {
	operand := func(v any) string {
		if s.isMarkup(v) {
			return v.(string)
		}
		return strings.Clone(s.escaped(v)) // or the sum, which may grow in place, could be taken for v
	}
	return s.noteMarkup(s.concatenate([]string{operand(a), operand(b)}).(string))
}

// escapedOperand returns the right side of markup % operand.
func (s *session) escapedOperand(operand any) any {
	member := func(v any) any {
		if isNumber(defined(v)) {
			return v
		}
		return s.made(s.escaped(v))
	}
	switch x := operand.(type) {
	case tuple:
		return tuple(mapSlice(x, member))
	case *dict:
		entries := value.NewDict()
		for key, v := range x.all().All() {
			entries.Set(key, member(v))
		}
		return ownDict(entries)
	}
	return member(operand)
}

// inserted returns text that a method puts into its subject, escaped if that is markup.
func (c *call) inserted(v any) string {
	if c.isMarkup(c.self) {
		return c.made(c.escaped(v)).(string)
	}
	return asString(v)
}

// markupFilters give markup if their subject is that, as all methods do.
var markupFilters = map[string]bool{
	"capitalize": true, "center": true, "format": true, "indent": true, "lower": true, "reverse": true,
	"string": true, "trim": true, "truncate": true, "upper": true,
	"e": true, "escape": true, "forceescape": true, "safe": true, "tojson": true,
}

// fromMarkup returns the result of a call on markup, as markup or as plain text.
func (c *call) fromMarkup(result any) any {
	keeps := c.fn.kind == methodKind || markupFilters[c.fn.name]
	if !keeps {
		if c.isMarkup(result) && !c.fn.handsOn {
			return strings.Clone(result.(string))
		}
		return result
	}
	part := func(v any) any {
		if text, ok := v.(string); ok && !c.isMarkup(v) {
			return c.asMarkup(text)
		}
		return v
	}
	switch x := result.(type) {
	case tuple:
		return tuple(mapSlice(x, part))
	case *list:
		return newList(mapSlice(x.all(), part))
	}
	return part(result)
}

// like returns v, which was made from source, as markup if that is.
func (s *session) like(source, v any) any {
	if text, ok := v.(string); ok && s.isMarkup(source) {
		return s.asMarkup(text)
	}
	return v
}
