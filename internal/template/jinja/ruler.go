package jinja

import (
	"slices"
	"unicode/utf8"

	"github.com/drover/drover/internal/value"
)

// Python counts a string in characters, and finds one in constant time. A loop over the
// indexes of a long string relies on that, so a render keeps rulers for the last few that it measured.

const (
	markEvery = 64 // characters
	maxRulers = 8
)

// A ruler finds the characters of a text.
type ruler struct {
	text  string
	count int   // of its characters
	marks []int // the offset of every markEvery-th one; nil for a short text
}

func (b *budget) rule(text string) ruler {
	if len(text) < longText {
		return ruler{text: text, count: utf8.RuneCountInString(text)}
	}
	for i := range b.rulers {
		if r := &b.rulers[i]; textAddress(r.text) == textAddress(text) && len(r.text) <= len(text) {
			r.extendTo(text)
			return *r
		}
	}
	r := ruler{marks: []int{0}}
	r.extendTo(text)
	b.rulers = append(b.rulers[max(len(b.rulers)-maxRulers+1, 0):], r)
	return r
}

// extendTo measures a text that starts with r's.
func (r *ruler) extendTo(text string) {
	if len(text) == len(r.text) {
		return
	}
	// The last mark may be among bytes that the longer text makes one character of.
	kept := max(len(r.marks)-2, 0)
	from := r.marks[kept]
	r.text = text
	r.count = kept * markEvery
	r.marks = r.marks[:kept]
	for offset := range text[from:] {
		if r.count%markEvery == 0 {
			r.marks = append(r.marks, from+offset)
		}
		r.count++
	}
}

func (r ruler) offset(character int) int {
	switch {
	case character >= r.count:
		return len(r.text)
	case r.count == len(r.text):
		return character
	case r.marks == nil:
		return byteOffset(r.text, character)
	}
	mark := r.marks[character/markEvery]
	return mark + byteOffset(r.text[mark:], character%markEvery)
}

func (r ruler) substring(start, stop int) string {
	return r.text[r.offset(start):r.offset(max(start, stop))]
}

// length is the function of that name, which is quick for a text that was measured before. So are item and slice.
func (s *session) length(v any) int {
	text, isText := v.(string)
	if !isText {
		return length(v)
	}
	// A text that grows from one render to the next has no ruler yet.
	if !slices.ContainsFunc(s.rulers, func(r ruler) bool { return textAddress(r.text) == textAddress(text) }) {
		if n, joined := value.CountJoined(text); joined {
			return n
		}
	}
	return s.rule(text).count
}

func (s *session) item(v, key any) (any, bool) {
	text, isText := v.(string)
	i, isIndex := key.(int)
	if !isText || !isIndex {
		return item(v, key)
	}
	r := s.rule(text)
	if i < 0 {
		i += r.count
	}
	if i < 0 || i >= r.count {
		return nil, false
	}
	return r.substring(i, i+1), true
}

func (s *session) slice(v, start, stop, step any) any {
	text, isText := v.(string)
	if !isText {
		return slice(v, start, stop, step)
	}
	r := s.rule(text)
	picked := sliceIndexes(r.count, start, stop, step)
	if picked.step == 1 {
		return r.substring(picked.start, picked.stop)
	}
	if picked.step < 0 {
		return slice(r.substring(picked.stop+1, picked.start+1), nil, nil, step)
	}
	return slice(r.substring(picked.start, picked.stop), nil, nil, step)
}
