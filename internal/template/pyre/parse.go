package pyre

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxNesting = 200
	maxPattern = 1 << 20 // bytes
	unbounded  = math.MaxInt32
)

// A node is a part of a pattern. Its op is that of the instruction that starts
// it, or one of the two that only nodes have.
type node struct {
	instruction
	parts []*node
}

func leaf(in instruction) *node { return &node{instruction: in} }

type parser struct {
	src       []rune
	pos       int
	flags     Flags
	depth     int
	names     map[string]int
	groups    []*node // by number, less one; nil while the group is open
	lastAsked int     // the highest group that a back reference or a condition names
}

func parse(pattern string, flags Flags) (*node, *parser, error) {
	p := &parser{flags: flags, names: map[string]int{}}
	for i := 0; i < len(pattern); {
		r, width := charAt(pattern, i)
		p.src = append(p.src, r)
		i += width
	}
	tree, err := p.alternatives()
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("%w at position %d", err, max(p.pos-1, 0))
	case !p.done():
		return nil, nil, fmt.Errorf("unbalanced parenthesis at position %d", p.pos)
	case p.lastAsked > len(p.groups):
		return nil, nil, fmt.Errorf("invalid group reference %d", p.lastAsked)
	}
	return tree, p, nil
}

func (p *parser) done() bool { return p.pos == len(p.src) }

func (p *parser) next() rune {
	p.pos++
	return p.src[p.pos-1]
}

func (p *parser) ahead(n int) string { return string(p.src[p.pos:min(p.pos+n, len(p.src))]) }

func (p *parser) accept(s string) bool {
	if p.ahead(len(s)) != s {
		return false
	}
	p.pos += len(s)
	return true
}

// until consumes and returns the text before end, and end itself.
func (p *parser) until(end rune) (string, bool) {
	n := slices.Index(p.src[p.pos:], end)
	if n < 0 {
		p.pos = len(p.src)
		return "", false
	}
	text := p.ahead(n)
	p.pos += n + 1
	return text, true
}

// alternatives reads up to a closing parenthesis or the end.
func (p *parser) alternatives() (*node, error) {
	either := leaf(instruction{op: opEither})
	for {
		branch, err := p.sequence(p.depth == 0 && len(either.parts) == 0)
		if err != nil {
			return nil, err
		}
		either.parts = append(either.parts, branch)
		if !p.accept("|") {
			return either, nil
		}
	}
}

// sequence reads one alternative. Only the first of a pattern may start with flags.
func (p *parser) sequence(first bool) (*node, error) {
	all := leaf(instruction{op: opSequence})
	for !p.done() && p.src[p.pos] != '|' && p.src[p.pos] != ')' {
		if least, most, ok := p.quantifier(); ok {
			if err := p.repeatLast(all.parts, least, most); err != nil {
				return nil, err
			}
			continue
		}
		part, err := p.atom(first && len(all.parts) == 0)
		if err != nil {
			return nil, err
		}
		if part != nil {
			all.parts = append(all.parts, part)
		}
	}
	return all, nil
}

// atom returns nil for what matches nothing, such as a comment.
func (p *parser) atom(first bool) (*node, error) {
	r := p.next()
	multiline := p.flags&Multiline != 0
	switch {
	case p.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
		return nil, nil
	case p.flags&Verbose != 0 && r == '#':
		p.until('\n')
		return nil, nil
	case r == '\\':
		return p.escape()
	case r == '[':
		return p.class()
	case r == '(':
		return p.group(first)
	case r == '^' && multiline:
		return p.assertion(lineStart), nil
	case r == '^':
		return p.assertion(textStart), nil
	case r == '$' && multiline:
		return p.assertion(lineEnd), nil
	case r == '$':
		return p.assertion(lastLineEnd), nil
	case r == '.' && p.flags&DotAll != 0:
		return p.oneOf(true), nil
	case r == '.':
		return p.oneOf(true, single('\n')), nil
	}
	return p.oneOf(false, single(r)), nil
}

func (p *parser) assertion(at place) *node {
	return leaf(instruction{op: opAssert, place: at, flags: p.flags})
}

func (p *parser) oneOf(negated bool, members ...member) *node {
	return leaf(instruction{op: opChar, set: newCharSet(members, negated, p.flags)})
}

// quantifier reads *, +, ? or counts in braces. A brace that starts no counts is an ordinary character.
func (p *parser) quantifier() (least, most int, ok bool) {
	switch {
	case p.accept("*"):
		return 0, unbounded, true
	case p.accept("+"):
		return 1, unbounded, true
	case p.accept("?"):
		return 0, 1, true
	case p.src[p.pos] != '{':
		return 0, 0, false
	}
	body, _, closed := strings.Cut(p.ahead(24)[1:], "}")
	low, high, ranged := strings.Cut(body, ",")
	if !closed || body == "" || strings.Trim(low+high, "0123456789") != "" {
		return 0, 0, false
	}
	p.pos += len(body) + 2
	if !ranged {
		high = low
	}
	return count(low, 0), count(high, unbounded), true
}

func count(digits string, absent int) int {
	if digits == "" {
		return absent
	}
	n, _ := strconv.Atoi(digits) // the largest int if it is too long
	return min(n, unbounded)
}

func (p *parser) repeatLast(parts []*node, least, most int) error {
	last := len(parts) - 1
	switch {
	case last < 0 || parts[last].op == opAssert:
		return errors.New("nothing to repeat")
	case parts[last].op == opLoop:
		return errors.New("multiple repeat")
	case least > most:
		return errors.New("min repeat greater than max repeat")
	}
	repeated := &node{instruction{op: opLoop, least: least, most: most}, []*node{parts[last]}}
	if p.accept("?") {
		repeated.manner = lazy
	} else if p.accept("+") {
		repeated.manner = possessive
	}
	parts[last] = repeated
	return nil
}

// group reads what follows an opening parenthesis.
func (p *parser) group(first bool) (*node, error) {
	switch {
	case !p.accept("?"):
		return p.capture()
	case p.accept(":"):
		return p.enclosed(p.flags)
	case p.accept(">"):
		return p.wrapping(instruction{op: opAtomic})
	case p.accept("="):
		return p.wrapping(instruction{op: opLook})
	case p.accept("!"):
		return p.wrapping(instruction{op: opLook, negated: true})
	case p.accept("<="):
		return p.lookBehind(false)
	case p.accept("<!"):
		return p.lookBehind(true)
	case p.accept("#"):
		if _, ok := p.until(')'); !ok {
			return nil, errors.New("missing ), unterminated comment")
		}
		return nil, nil
	case p.accept("P<"):
		return p.namedCapture()
	case p.accept("P="):
		group, err := p.groupName()
		if err != nil {
			return nil, err
		}
		return p.backReference(group)
	case p.accept("("):
		return p.conditional()
	}
	return p.inlineFlags(first)
}

// enclosed reads alternatives under flags, and the parenthesis that closes them.
func (p *parser) enclosed(flags Flags) (*node, error) {
	if p.depth >= maxNesting {
		return nil, fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	outer := p.flags
	p.flags = flags
	p.depth++
	body, err := p.alternatives()
	p.depth--
	p.flags = outer
	if err == nil && !p.accept(")") {
		err = errors.New("missing ), unterminated subpattern")
	}
	return body, err
}

func (p *parser) wrapping(in instruction) (*node, error) {
	body, err := p.enclosed(p.flags)
	return &node{in, []*node{body}}, err
}

func (p *parser) capture() (*node, error) {
	p.groups = append(p.groups, nil)
	number := len(p.groups)
	group, err := p.wrapping(instruction{op: opOpen, slot: number})
	p.groups[number-1] = group
	return group, err
}

func (p *parser) namedCapture() (*node, error) {
	name, _ := p.until('>')
	odd := func(r rune) bool { return r < 0x80 && r != '_' && !isLetter(r) && !isDigit(r) }
	if name == "" || isDigit(rune(name[0])) || strings.ContainsFunc(name, odd) {
		return nil, fmt.Errorf("bad group name '%s'", name)
	}
	if _, taken := p.names[name]; taken {
		return nil, fmt.Errorf("redefinition of group name '%s'", name)
	}
	p.names[name] = len(p.groups) + 1
	return p.capture()
}

func (p *parser) groupName() (int, error) {
	name, _ := p.until(')')
	if group, ok := p.names[name]; ok {
		return group, nil
	}
	if group, err := strconv.Atoi(name); err == nil && group > 0 {
		return group, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}

func (p *parser) backReference(group int) (*node, error) {
	if group > len(p.groups) {
		return nil, fmt.Errorf("invalid group reference %d", group)
	}
	if p.groups[group-1] == nil {
		return nil, errors.New("cannot refer to an open group")
	}
	p.lastAsked = max(p.lastAsked, group)
	return &node{instruction{op: opAgain, slot: group, flags: p.flags}, []*node{p.groups[group-1]}}, nil
}

// conditional reads the rest of (?(group)yes|no).
func (p *parser) conditional() (*node, error) {
	group, nameErr := p.groupName()
	branches, err := p.enclosed(p.flags)
	if err = cmp.Or(nameErr, err); err != nil {
		return nil, err
	}
	if len(branches.parts) > 2 {
		return nil, errors.New("conditional backref with more than two branches")
	}
	p.lastAsked = max(p.lastAsked, group)
	parts := append(branches.parts, leaf(instruction{op: opSequence}))
	return &node{instruction{op: opIfGroup, slot: group}, parts[:2]}, nil
}

func (p *parser) lookBehind(negated bool) (*node, error) {
	look, err := p.wrapping(instruction{op: opLook, negated: negated})
	if err != nil {
		return nil, err
	}
	look.least = look.parts[0].width(map[*node]int{})
	if look.least < 0 {
		return nil, errors.New("look-behind requires fixed-width pattern")
	}
	return look, nil
}

// width returns how many characters n matches, or -1 if that varies. known has
// the groups that back references have led to.
func (n *node) width(known map[*node]int) int {
	switch n.op {
	case opChar:
		return 1
	case opAssert, opLook:
		return 0
	case opAgain:
		if _, ok := known[n.parts[0]]; !ok {
			known[n.parts[0]] = n.parts[0].width(known)
		}
		return known[n.parts[0]]
	}
	if n.op == opLoop && n.most == 0 {
		return 0
	}
	total := 0
	for i, part := range n.parts {
		width := part.width(known)
		branch := n.op == opEither || n.op == opIfGroup
		switch {
		case width < 0, branch && i > 0 && width != total:
			return -1
		case branch:
			total = width
		default:
			total = int(min(int64(total)+int64(width), unbounded))
		}
	}
	if n.op != opLoop || total == 0 {
		return total
	}
	if n.least != n.most {
		return -1
	}
	return int(min(int64(total)*int64(n.least), unbounded))
}

// inlineFlags reads the rest of (?i) or (?i-s:...).
func (p *parser) inlineFlags(first bool) (*node, error) {
	flags := p.flags
	off := false
	for !p.done() {
		r := p.next()
		switch i := strings.IndexRune("imsxa", r); {
		case r == 'u':
			flags &^= ASCII
		case r == '-' && !off:
			off = true
		case i >= 0 && off:
			flags &^= 1 << i
		case i >= 0:
			flags |= 1 << i
		case r == ':':
			return p.enclosed(flags)
		case r == ')' && first && !off:
			p.flags = flags
			return nil, nil
		case r == ')':
			return nil, errors.New("global flags not at the start of the expression")
		default:
			return nil, fmt.Errorf("unknown extension ?%c", r)
		}
	}
	return nil, errors.New("unexpected end of pattern")
}

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() (*node, error) {
	switch s := p.ahead(3); {
	case p.accept("A"):
		return p.assertion(textStart), nil
	case p.accept("Z"), p.accept("z"):
		return p.assertion(textEnd), nil
	case p.accept("b"):
		return p.assertion(wordEdge), nil
	case p.accept("B"):
		return p.assertion(noWordEdge), nil
	case s != "" && isDigit(rune(s[0])):
		value, n, octal := digitEscape(s)
		p.pos += n
		if octal {
			return p.oneOf(false, single(rune(value))), nil
		}
		return p.backReference(value)
	}
	m, err := p.characterEscape()
	return p.oneOf(false, m), err
}

// characterEscape reads an escape that may stand inside brackets.
func (p *parser) characterEscape() (member, error) {
	if p.done() {
		return member{}, errors.New("bad escape (end of pattern)")
	}
	r := p.next()
	if strings.ContainsRune("dDsSwW", r) {
		return member{class: r}, nil
	}
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return single(rune("\a\b\f\n\r\t\v"[i])), nil
	}
	switch i := strings.IndexRune("xuU", r); {
	case i >= 0:
		digits := p.ahead(2 << i)
		code, err := strconv.ParseUint(digits, 16, 21)
		if err != nil || len(digits) != 2<<i {
			return member{}, fmt.Errorf(`incomplete escape \%c`, r)
		}
		p.pos += len(digits)
		return single(rune(code)), nil
	case '0' <= r && r <= '7':
		code := r - '0'
		for n := 1; n < 3 && !p.done() && p.src[p.pos]&^7 == '0'; n++ {
			code = code*8 + p.next() - '0'
		}
		return single(code), nil
	case isLetter(r), isDigit(r):
		return member{}, fmt.Errorf(`bad escape \%c`, r)
	}
	return single(r), nil
}

// class reads what follows an opening bracket.
func (p *parser) class() (*node, error) {
	negated := p.accept("^")
	var members []member
	for len(members) == 0 || !p.accept("]") {
		m, err := p.classMember()
		if err != nil {
			return nil, err
		}
		if p.ahead(2) != "-]" && p.accept("-") {
			end, err := p.classMember()
			if err != nil {
				return nil, err
			}
			if m.class != 0 || end.class != 0 || end.high < m.low {
				return nil, errors.New("bad character range")
			}
			m.high = end.high
		}
		members = append(members, m)
	}
	return p.oneOf(negated, members...), nil
}

func (p *parser) classMember() (member, error) {
	switch {
	case p.done():
		return member{}, errors.New("unterminated character set")
	case p.accept(`\`):
		return p.characterEscape()
	}
	return single(p.next()), nil
}
