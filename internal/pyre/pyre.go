// Package pyre runs regular expressions written for Python's re module.
//
// Text need not be UTF-8: a byte that is not part of a character counts as one
// character, and comes out as it went in.
package pyre

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Flags change what a pattern means, as Python's flags of the same names do.
type Flags int

// The flags, which may be combined with |.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII
)

// Timeout is how long one operation may search.
const Timeout = 5 * time.Second

// ErrTimeout reports a search that was given up. Trying again will not help.
var ErrTimeout = errors.New("it backtracks too much or too long")

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	translation
	timeout time.Duration
	engines [anchorings][2]func() (*regexp2.Regexp, error) // without and with a timeout
}

type anchoring int

const (
	anywhere anchoring = iota
	atStart
	whole
	onward // anywhere, but not empty at the point where the search starts
	anchorings
)

// Compile parses a pattern.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %q: %w", pattern, err)
	}
	re := &Regexp{pattern: pattern, translation: t, timeout: Timeout}
	for a, expr := range [anchorings]string{t.expr, `\A(?:` + t.expr + `)`, `\A(?:` + t.expr + `)\z`, `(?:` + t.expr + `)(?!\G)`} {
		re.engines[a][0] = sync.OnceValues(func() (*regexp2.Regexp, error) { return re.build(expr, false) })
		re.engines[a][1] = sync.OnceValues(func() (*regexp2.Regexp, error) { return re.build(expr, true) })
	}
	if _, err := re.engines[anywhere][0](); err != nil {
		return nil, err
	}
	return re, nil
}

func (re *Regexp) build(expr string, timed bool) (*regexp2.Regexp, error) {
	options := regexp2.None
	if re.flags&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if re.flags&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if re.flags&DotAll != 0 {
		options |= regexp2.Singleline
	}
	engine, err := regexp2.Compile(expr, options, regexp2.OptionMaxBacktrackingStackSize(1<<24))
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %q: %w", re.pattern, err)
	}
	if timed {
		engine.MatchTimeout = re.timeout
	}
	return engine, nil
}

// engine picks the matcher for a text of n characters. A timeout makes regexp2
// run a clock goroutine for some seconds, so a search whose worst case is small
// goes without one.
func (re *Regexp) engine(a anchoring, n int) (*regexp2.Regexp, error) {
	worst := math.Pow(float64(n+1), float64(re.repeats+1)) * math.Pow(2, float64(re.choices))
	if re.nested || worst > 1e9 {
		return re.engines[a][1]()
	}
	return re.engines[a][0]()
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// GroupIndex returns the number of the named group, or -1.
func (re *Regexp) GroupIndex(name string) int {
	if i, ok := re.names[name]; ok {
		return i
	}
	return -1
}

// Search returns the first match in s, or nil.
func (re *Regexp) Search(s string) (*Match, error) { return re.first(anywhere, s) }

// Match returns the match at the start of s, or nil.
func (re *Regexp) Match(s string) (*Match, error) { return re.first(atStart, s) }

// FullMatch returns the match that covers all of s, or nil.
func (re *Regexp) FullMatch(s string) (*Match, error) { return re.first(whole, s) }

// FindAll returns the matches that do not overlap, in order.
func (re *Regexp) FindAll(s string) ([]*Match, error) {
	var all []*Match
	err := re.scan(anywhere, s, func(m *Match) bool {
		all = append(all, m)
		return true
	})
	return all, err
}

func (re *Regexp) first(a anchoring, s string) (found *Match, err error) {
	err = re.scan(a, s, func(m *Match) bool {
		found = m
		return false
	})
	return found, err
}

// scan yields matches in turn. After an empty one regexp2 would skip a character,
// whereas Python first looks for a longer match at the same place.
func (re *Regexp) scan(a anchoring, s string, yield func(*Match) bool) error {
	runes, offsets := decode(s)
	deadline := time.Now().Add(re.timeout)
	for from, more := 0, true; more; {
		engine, err := re.engine(a, len(runes))
		if err != nil {
			return err
		}
		late := false
		more = false
		err = engine.FindRunesMatches(runes, from, func(v regexp2.MatchView) bool {
			if late = time.Now().After(deadline); late || !yield(re.newMatch(s, offsets, v)) {
				return false
			}
			at, n, _ := v.GroupRange(0)
			from, more = at+n, n == 0 || a == onward
			a = anywhere
			if n == 0 {
				a = onward
			}
			return !more
		})
		if err != nil || late {
			// regexp2's own message quotes the text, which may be secret.
			return fmt.Errorf("regular expression %q was stopped: %w", re.pattern, ErrTimeout)
		}
	}
	return nil
}

func (re *Regexp) newMatch(s string, offsets []int, v regexp2.MatchView) *Match {
	m := &Match{re: re, text: s, spans: make([][2]int, re.groups+1)}
	for i := range m.spans {
		switch at, n, ok := v.GroupRange(i); {
		case !ok:
			m.spans[i] = [2]int{-1, -1}
		case offsets == nil:
			m.spans[i] = [2]int{at, at + n}
		default:
			m.spans[i] = [2]int{offsets[at], offsets[at+n]}
		}
	}
	return m
}

// decode splits s into characters, with the byte offset of each unless every
// character is one byte. A stray byte becomes a lone surrogate, as in Python.
func decode(s string) (runes []rune, offsets []int) {
	n := utf8.RuneCountInString(s)
	runes = make([]rune, 0, n)
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			r = 0xDC00 + rune(s[i])
		}
		runes = append(runes, r)
		if n != len(s) {
			offsets = append(offsets, i)
		}
	}
	if offsets != nil {
		offsets = append(offsets, len(s))
	}
	return runes, offsets
}

// A Match is one place where a pattern matched.
type Match struct {
	re    *Regexp
	text  string
	spans [][2]int
}

// Span returns the byte offsets of a group, or -1, -1 if it took no part.
// Group 0 is the whole match.
func (m *Match) Span(group int) (start, end int) {
	if group < 0 || group >= len(m.spans) {
		return -1, -1
	}
	return m.spans[group][0], m.spans[group][1]
}

// Group returns the text of a group, and whether it took part in the match.
func (m *Match) Group(group int) (string, bool) {
	start, end := m.Span(group)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Escape returns a pattern that matches exactly s.
func Escape(s string) string {
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", s[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
