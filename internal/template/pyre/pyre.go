// Package pyre runs regular expressions written for Python's re module.
//
// Text need not be UTF-8: a byte that is not part of a character counts as one
// character, and comes out as it went in.
//
// A pattern is parsed to nodes, compiled to a program, and run by a machine that
// backtracks. Go's regexp lacks lookaround and back references, and the libraries
// that have them can stop a runaway search only by the clock, which also stops
// harmless ones on a busy computer. The machine counts steps instead.
package pyre

import (
	"errors"
	"fmt"
	"math"
	"strings"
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

// ErrLimit reports a search that was given up. Trying again will not help.
var ErrLimit = errors.New("it backtracks too much")

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	program *program
	groups  int
	names   map[string]int
	steps   int64 // that a search may take, whatever the size of its text
	meter   func(steps int)
}

type anchoring int

const (
	anywhere anchoring = iota
	atStart
	whole
)

// Compile parses a pattern.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("a regular expression is longer than the limit of %d MiB", maxPattern>>20)
	}
	tree, p, err := parse(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %q: %w", pattern, err)
	}
	compiled := newProgram(tree, len(p.groups), p.lastAsked > 0)
	return &Regexp{pattern: pattern, program: compiled, groups: len(p.groups), names: p.names, steps: baseSteps}, nil
}

// Metered returns re with searches that tell meter of their steps as they go. meter may panic to end one.
func (re *Regexp) Metered(meter func(steps int)) *Regexp {
	metered := *re
	metered.meter = meter
	return &metered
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

// Each yields the matches that do not overlap, in order, until yield returns false.
func (re *Regexp) Each(s string, yield func(*Match) bool) error { return re.scan(anywhere, s, yield) }

func (re *Regexp) first(a anchoring, s string) (found *Match, err error) {
	err = re.scan(a, s, func(m *Match) bool {
		found = m
		return false
	})
	return found, err
}

// scan yields matches in turn. After an empty one, Python looks for a longer match at the same place.
func (re *Regexp) scan(a anchoring, s string, yield func(*Match) bool) error {
	if len(s) >= unbounded {
		return errors.New("the text is longer than the limit of 2 GiB for a regular expression")
	}
	limit := re.steps + int64(len(s))*int64(stepsPerByte+len(re.program.code))
	m := machine{
		program: re.program, text: s, registers: make([]int32, re.program.registers),
		fuel: reportEvery, allowed: limit, meter: re.meter, toEnd: a == whole, notUpTo: -1,
	}
	for from := 0; m.search(from, a != anywhere) && yield(re.newMatch(&m)); {
		from = int(m.registers[1])
		m.notUpTo = -1
		if m.registers[0] == m.registers[1] {
			m.notUpTo = from
		}
	}
	if !m.stopped {
		m.allowed = math.MaxInt64 // the answer is known, so the last steps are only reported
		m.refuel()
		return nil
	}
	reached := fmt.Sprintf("%d steps", limit)
	if m.allowed >= 0 {
		reached = fmt.Sprintf("%d open choices", maxChoices)
	}
	return fmt.Errorf("regular expression %q was stopped at the limit of %s: %w", re.pattern, reached, ErrLimit)
}

func (re *Regexp) newMatch(m *machine) *Match {
	spans := make([][2]int, re.groups+1)
	for i := range spans {
		spans[i] = [2]int{int(m.registers[i*perGroup]), int(m.registers[i*perGroup+1])}
	}
	return &Match{re: re, text: m.text, spans: spans}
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
