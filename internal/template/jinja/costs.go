package jinja

import "strings"

// A cost says how a builtin differs from most in what it takes, beyond the size of its result.
type cost struct {
	copies bool // it only moves text
	// handsOn is set if, in Ansible, a !vault value that it leaves as it is stays one.
	handsOn bool
	// scratch is the bytes that it may need while it runs, for each byte of a text or each member of a container.
	scratch int
}

// costs has those builtins, by name.
var costs = map[string]cost{
	"join": {copies: true, scratch: 2 * slotSize}, "format": {copies: true}, "format_map": {copies: true},
	"trim": {copies: true}, "strip": {copies: true}, "lstrip": {copies: true}, "rstrip": {copies: true},
	"get": {copies: true}, "string": {copies: true, handsOn: true},
	"quote": {handsOn: true, scratch: 2}, "truncate": {handsOn: true},

	"escape": {scratch: 6}, "e": {scratch: 6}, "forceescape": {scratch: 6}, "urlencode": {scratch: 6},
	"encode": {scratch: 4}, "b64encode": {scratch: 2},
	"striptags": {scratch: 16}, "expandtabs": {scratch: 16}, "urlize": {scratch: 16},
	"wordwrap": {scratch: 32}, "pprint": {scratch: 32}, "version": {scratch: 64}, "version_compare": {scratch: 64},

	"dict2items": {scratch: 3 * containerSize}, "batch": {scratch: 2 * slotSize}, "groupby": {scratch: containerSize},
	"sort": {scratch: containerSize}, "unique": {scratch: entrySize}, "dictsort": {scratch: 2 * containerSize},
	"union": {scratch: 2 * entrySize}, "intersect": {scratch: 2 * entrySize}, "difference": {scratch: 2 * entrySize},
	"symmetric_difference": {scratch: 2 * entrySize}, "fromkeys": {scratch: entrySize},
}

// reserveScratch makes room for a call before it runs.
func (c *call) reserveScratch() {
	if c.fn.scratch == 0 {
		return
	}
	text, isText := c.self.(string)
	size := len(text)
	if !isText {
		size, _ = tryLength(c.self)
	} else if c.fn.copies {
		size = 0 // the subject of str.join is only the separator
	}
	for _, arg := range c.args {
		if isContainer(arg) {
			size += min(length(arg), maxItems)
		}
	}
	c.reserve(times(size, c.fn.scratch))
}

// The bytes that a parser takes for each value.
const (
	jsonValueSize = 48
	yamlValueSize = 400
)

// reserveParsing makes room for reading text, in which there is about one value for each of marks.
func (s *session) reserveParsing(text string, valueSize int, marks ...string) {
	values := 0
	for _, mark := range marks {
		values += strings.Count(text, mark)
	}
	s.reserve(len(text) + times(values, valueSize))
	s.spend(values + len(text)/bytesPerStep)
}

// readingSteps returns the steps for one pass over v, which are paid even if little comes of it.
func readingSteps(v any) int {
	switch x := v.(type) {
	case string:
		return len(x) / (4 * copiedBytesPerStep)
	case tuple:
		return len(x) / (2 * comparisonsPerStep)
	case *list:
		if x.names == nil {
			return x.len() / (2 * comparisonsPerStep)
		}
	}
	return 0
}
