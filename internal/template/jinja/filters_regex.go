package jinja

import (
	"regexp"
	"strings"
	"sync"

	"github.com/drover/drover/internal/template/pyre"
)

// A patternCache keeps compiled patterns, and starts afresh when it is full.
type patternCache struct {
	mu       sync.RWMutex
	compiled map[patternKey]*pyre.Regexp
}

type patternKey struct {
	pattern string
	flags   pyre.Flags
}

const (
	maxCachedPatterns = 512
	maxCachedLength   = 4 << 10 // bytes; a program takes a few hundred times its pattern
)

// get returns a compiled pattern. s pays for one that is too long to keep, and so is compiled each time.
func (p *patternCache) get(s *session, key patternKey) *pyre.Regexp {
	p.mu.RLock()
	re := p.compiled[key]
	p.mu.RUnlock()
	if re != nil {
		return re
	}
	re = must(pyre.Compile(key.pattern, key.flags))
	if len(key.pattern) > maxCachedLength {
		s.spend(len(key.pattern))
		return re
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.compiled == nil || len(p.compiled) >= maxCachedPatterns {
		p.compiled = map[patternKey]*pyre.Regexp{}
	}
	p.compiled[key] = re
	return re
}

// pattern compiles the named argument, under the arguments ignorecase and multiline.
func (c *call) pattern(name string) *pyre.Regexp {
	flags := choose(c.flag("ignorecase", false), pyre.IgnoreCase, 0) | choose(c.flag("multiline", false), pyre.Multiline, 0)
	re := c.Env.patterns.get(c.session, patternKey{asString(c.argOr(name, "")), flags})
	return re.Metered(func(steps int) { c.spend(steps / regexStepsPerStep) })
}

func regexFilters() table {
	return table{
		"regex_replace": def("pattern? replacement? ignorecase? multiline? count? mandatory_count?", regexReplace),
		"regex_search":  def("regex * ignorecase? multiline?", regexSearch),
		"regex_findall": def("regex multiline? ignorecase?", regexFindAll),
		"regex_escape":  def("re_type?", regexEscape),
	}
}

func regexReplace(c *call) any {
	result, n, err := c.pattern("pattern").Sub(asString(c.argOr("replacement", "")), text(c.self), c.int("count", 0))
	check(err)
	if want := c.int("mandatory_count", 0); want != 0 && want != n {
		failf("'%s' should match %d times, but matches %d times", c.string("pattern", ""), want, n)
	}
	return result
}

var groupReference = regexp.MustCompile(`^\\(?:g<(\S+)>|(\d+))`)

func regexSearch(c *call) any {
	re := c.pattern("regex")
	references := mapSlice(c.rest(), func(v any) any { return groupNamed(asString(v)) })
	m := must(re.Search(text(c.self)))
	group := func(reference any) any {
		s, ok := m.Group(groupNumber(re, reference))
		return choose[any](ok, s, nil)
	}
	switch {
	case m == nil:
		return nil
	case len(references) == 0:
		return group(0)
	}
	return newList(mapSlice(references, group))
}

// groupNamed returns the number in \1 or the name in \g<name>.
func groupNamed(reference string) any {
	m := groupReference.FindStringSubmatch(reference)
	if m == nil {
		failf(`%s names no group: write \1 or \g<name>`, repr(reference))
	}
	return choose[any](m[1] != "", m[1], size(m[2]))
}

func groupNumber(re *pyre.Regexp, reference any) int {
	n, isNumber := reference.(int)
	if !isNumber {
		n = re.GroupIndex(str(reference))
	}
	if n < 0 || n > re.Groups() {
		failf("the pattern has no group %s", repr(reference))
	}
	return n
}

func regexFindAll(c *call) any {
	re := c.pattern("regex")
	var found []any
	check(re.Each(text(c.self), func(m *pyre.Match) bool {
		found = append(found, groupsOf(re, m))
		checkItems(len(found))
		if n := len(found); n&(n-1) == 0 { // each time that they have doubled
			c.reserve(times(n, 2*(2+re.Groups())*slotSize))
		}
		return true
	}))
	return newList(found)
}

// groupsOf returns a match as Python's findall gives it.
func groupsOf(re *pyre.Regexp, m *pyre.Match) any {
	if re.Groups() <= 1 {
		s, _ := m.Group(re.Groups())
		return s
	}
	groups := make(tuple, re.Groups())
	for i := range groups {
		groups[i], _ = m.Group(i + 1)
	}
	return groups
}

func regexEscape(c *call) any {
	switch kind := c.string("re_type", "python"); kind {
	case "python":
	case "posix_basic":
		return strings.NewReplacer(`]`, `\]`, `.`, `\.`, `[`, `\[`, `^`, `\^`, `$`, `\$`, `*`, `\*`, `\`, `\\`).Replace(text(c.self))
	default:
		failf("re_type must be python or posix_basic, not %s", repr(kind))
	}
	return pyre.Escape(text(c.self))
}
