package pyre

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// charAt returns the character that starts at s[i]. A stray byte becomes a lone surrogate, as in Python.
func charAt(s string, i int) (r rune, width int) {
	if s[i] < utf8.RuneSelf {
		return rune(s[i]), 1
	}
	r, width = utf8.DecodeRuneInString(s[i:])
	if width == 1 {
		r = 0xDC00 + rune(s[i])
	}
	return r, width
}

// previous returns where the character that ends at s[i] starts.
func previous(s string, i int) int {
	if s[i-1] < utf8.RuneSelf {
		return i - 1
	}
	_, width := utf8.DecodeLastRuneInString(s[:i])
	return i - width
}

// A member of a set is a range of characters, or the class that a letter such as the d of \d names.
type member struct{ low, high, class rune }

func single(r rune) member { return member{low: r, high: r} }

// A charSet is the characters that one place of a pattern takes.
type charSet struct {
	ascii   [utf8.RuneSelf]bool // the answers for most characters, worked out once
	members []member
	negated bool
	flags   Flags
	either  []*charSet // if there are any, s has what one of them has
}

func newCharSet(members []member, negated bool, flags Flags) *charSet {
	s := &charSet{members: members, negated: negated, flags: flags}
	if r, ok := s.only(); ok {
		if r < utf8.RuneSelf {
			s.ascii[r] = true
		}
		return s
	}
	for r := range s.ascii {
		s.ascii[r] = s.has(rune(r))
	}
	return s
}

// union returns the characters that any of two or more sets has.
func union(sets []*charSet) *charSet {
	s := &charSet{either: sets}
	for _, set := range sets {
		s.members = append(s.members, set.members...) // their number is what a test costs
		for r, has := range set.ascii {
			s.ascii[r] = s.ascii[r] || has
		}
	}
	return s
}

// only returns the one character of s, if it has just one and that can be found by its bytes.
func (s *charSet) only() (rune, bool) {
	if s.either != nil || len(s.members) != 1 || s.negated || s.flags&IgnoreCase != 0 {
		return 0, false
	}
	m := s.members[0]
	return m.low, m.class == 0 && m.low == m.high && utf8.ValidRune(m.low)
}

// take returns where the character at text[i] ends, or -1 if s does not have it.
func (s *charSet) take(text string, i int) int {
	if i >= len(text) {
		return -1
	}
	if c := text[i]; c < utf8.RuneSelf {
		if s.ascii[c] {
			return i + 1
		}
		return -1
	}
	if r, width := charAt(text, i); s.has(r) {
		return i + width
	}
	return -1
}

func (s *charSet) has(r rune) bool {
	if s.either != nil {
		return slices.ContainsFunc(s.either, func(set *charSet) bool { return set.has(r) })
	}
	for _, m := range s.members {
		if m.class != 0 && inClass(m.class, r, s.flags) || m.class == 0 && inRange(m, r, s.flags) {
			return !s.negated
		}
	}
	return s.negated
}

func inRange(m member, r rune, flags Flags) bool {
	if m.low <= r && r <= m.high {
		return true
	}
	if flags&IgnoreCase == 0 {
		return false
	}
	for other := otherCase(r); other != r; other = otherCase(other) {
		allowed := flags&ASCII == 0 || max(r, other) < utf8.RuneSelf
		if allowed && m.low <= other && other <= m.high {
			return true
		}
	}
	return false
}

// otherCase goes round the forms of a letter. Python counts the Turkish ones among those of i.
func otherCase(r rune) rune {
	switch r {
	case 'i':
		return 'İ'
	case 'İ':
		return 'ı'
	case 'ı':
		return 'I'
	}
	return unicode.SimpleFold(r)
}

// inClass reports whether r is in \d, \s or \w or, for a capital, outside it.
func inClass(class, r rune, flags Flags) bool {
	asciiOnly := flags&ASCII != 0
	var in bool
	switch kind := unicode.ToLower(class); {
	case asciiOnly && r >= utf8.RuneSelf:
	case kind == 'd':
		in = unicode.IsDigit(r)
	case kind == 's':
		in = unicode.IsSpace(r) || !asciiOnly && '\x1c' <= r && r <= '\x1f'
	default:
		in = r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r)
	}
	return in == unicode.IsLower(class)
}
