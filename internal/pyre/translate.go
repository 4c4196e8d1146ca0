package pyre

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxNesting = 200

// A translation is a Python pattern in regexp2's syntax, with what is known of its cost.
type translation struct {
	expr    string
	flags   Flags
	groups  int
	names   map[string]int
	repeats int  // quantifiers that can take many lengths
	choices int  // alternatives and optional parts
	nested  bool // a group with choices inside is repeated, so time may be exponential
}

type translator struct {
	translation
	src       []rune
	pos       int
	out       []byte
	open      []openGroup
	atom      int  // where in out the last repeatable thing starts, or -1
	atomForks bool // whether that thing can match in several ways
}

type openGroup struct {
	start, forks int
	flags        Flags
}

func translate(pattern string, flags Flags) (translation, error) {
	t := translator{translation: translation{flags: flags, names: map[string]int{}}, atom: -1}
	t.src, _ = decode(pattern)
	for t.pos < len(t.src) {
		at := t.pos
		if err := t.step(); err != nil {
			return translation{}, fmt.Errorf("%w at position %d", err, at)
		}
	}
	if len(t.open) > 0 {
		return translation{}, errors.New("missing ), unterminated subpattern")
	}
	t.expr = string(t.out)
	return t.translation, nil
}

func (t *translator) next() rune {
	t.pos++
	return t.src[t.pos-1]
}

func (t *translator) ahead(n int) string { return string(t.src[t.pos:min(t.pos+n, len(t.src))]) }

func (t *translator) accept(s string) bool {
	if t.ahead(len(s)) != s {
		return false
	}
	t.pos += len(s)
	return true
}

// until consumes and returns the text before end, and end itself.
func (t *translator) until(end rune) (string, bool) {
	n := slices.Index(t.src[t.pos:], end)
	if n < 0 {
		t.pos = len(t.src)
		return "", false
	}
	text := t.ahead(n)
	t.pos += n + 1
	return text, true
}

func (t *translator) emit(s string, repeatable bool) {
	t.atom, t.atomForks = -1, false
	if repeatable {
		t.atom = len(t.out)
	}
	t.out = append(t.out, s...)
}

func (t *translator) step() error {
	switch r := t.next(); {
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
	case t.flags&Verbose != 0 && r == '#':
		t.until('\n')
	case r == '\\':
		return t.escape()
	case r == '[':
		return t.class()
	case r == '(':
		return t.openGroup()
	case r == ')':
		return t.closeGroup()
	case r == '*', r == '+', r == '?':
		return t.repeat(string(r))
	case r == '{':
		return t.braces()
	case r == '|':
		t.choices++
		t.emit("|", false)
	case r == '^', r == '$', r == '.':
		t.emit(string(r), r == '.')
	default:
		t.emit(literal(r), true)
	}
	return nil
}

func literal(r rune) string {
	if isLetter(r) || isDigit(r) || r > 0xFFFF {
		return string(r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

func (t *translator) braces() error {
	body, _, closed := strings.Cut(t.ahead(24), "}")
	low, high, ranged := strings.Cut(body, ",")
	if !closed || body == "" || strings.Trim(low+high, "0123456789") != "" {
		t.emit(`\{`, true)
		return nil
	}
	t.pos += len(body) + 1
	if ranged {
		body = cmp.Or(low, "0") + "," + high
	}
	return t.repeat("{" + body + "}")
}

func (t *translator) repeat(quantifier string) error {
	if t.atom < 0 {
		return errors.New("nothing to repeat")
	}
	if quantifier == "?" {
		t.choices++
	} else {
		t.repeats++
		t.nested = t.nested || t.atomForks
	}
	if t.accept("?") {
		quantifier += "?"
	} else if t.accept("+") {
		t.out = slices.Insert(t.out, t.atom, []byte("(?>")...)
		quantifier += ")"
	}
	t.emit(quantifier, false)
	return nil
}

func (t *translator) push(opening string) error {
	if len(t.open) >= maxNesting {
		return fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	t.open = append(t.open, openGroup{len(t.out), t.repeats + t.choices, t.flags})
	t.emit(opening, false)
	return nil
}

func (t *translator) closeGroup() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced parenthesis")
	}
	g := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	t.out = append(t.out, ')')
	t.atom, t.atomForks, t.flags = g.start, t.repeats+t.choices > g.forks, g.flags
	return nil
}

func (t *translator) openGroup() error {
	if !t.accept("?") {
		t.groups++
		return t.push("(")
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.accept(kind) {
			return t.push("(?" + kind)
		}
	}
	switch {
	case t.accept("#"):
		if _, ok := t.until(')'); !ok {
			return errors.New("missing ), unterminated comment")
		}
		return nil
	case t.accept("P<"):
		return t.namedGroup()
	case t.accept("P="):
		group, err := t.groupName()
		t.emit(fmt.Sprintf(`\k<%d>`, group), true)
		return err
	case t.accept("("):
		group, err := t.groupName()
		return cmp.Or(err, t.push(fmt.Sprintf("(?(%d)", group)))
	}
	return t.inlineFlags()
}

func (t *translator) namedGroup() error {
	name, _ := t.until('>')
	if name == "" || isDigit(rune(name[0])) || strings.ContainsFunc(name, func(r rune) bool {
		return r < 0x80 && r != '_' && !isLetter(r) && !isDigit(r)
	}) {
		return fmt.Errorf("bad group name '%s'", name)
	}
	if _, taken := t.names[name]; taken {
		return fmt.Errorf("redefinition of group name '%s'", name)
	}
	t.groups++
	t.names[name] = t.groups
	return t.push("(")
}

func (t *translator) groupName() (int, error) {
	name, _ := t.until(')')
	if group, ok := t.names[name]; ok {
		return group, nil
	}
	if group, err := strconv.Atoi(name); err == nil && group > 0 {
		return group, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}

// inlineFlags reads the rest of (?i) or (?i-s:.
func (t *translator) inlineFlags() error {
	flags, off, letters := t.flags, false, ""
	for t.pos < len(t.src) {
		r := t.next()
		switch i := strings.IndexRune("imsxa", r); {
		case r == 'u':
		case r == '-' && !off:
			off = true
		case i >= 0 && off:
			flags &^= 1 << i
		case i >= 0:
			flags |= 1 << i
		case r == ':':
			err := t.push("(?" + strings.TrimSuffix(letters, "-") + ":")
			t.flags = flags
			return err
		case r == ')' && len(t.out) == 0 && !off:
			t.flags = flags
			return nil
		case r == ')':
			return errors.New("global flags not at the start of the expression")
		default:
			return fmt.Errorf("unknown extension ?%c", r)
		}
		if strings.ContainsRune("ims-", r) {
			letters += string(r)
		}
	}
	return errors.New("unexpected end of pattern")
}

func (t *translator) escape() error {
	const word = `[a-zA-Z0-9_]`
	switch s := t.ahead(3); {
	case t.accept("A"):
		t.emit(`\A`, false)
	case t.accept("Z"), t.accept("z"):
		t.emit(`\z`, false)
	case t.flags&ASCII != 0 && t.accept("b"):
		t.emit(`(?:(?<=`+word+`)(?!`+word+`)|(?<!`+word+`)(?=`+word+`))`, false)
	case t.flags&ASCII != 0 && t.accept("B"):
		t.emit(`(?:(?<=`+word+`)(?=`+word+`)|(?<!`+word+`)(?!`+word+`))`, false)
	case t.accept("b"), t.accept("B"):
		t.emit(`\`+s[:1], false)
	case s != "" && isDigit(rune(s[0])):
		return t.numberedEscape(s)
	default:
		text, isSet, err := t.characterEscape()
		if isSet {
			text = "[" + text + "]"
		}
		t.emit(text, true)
		return err
	}
	return nil
}

func (t *translator) numberedEscape(s string) error {
	value, n, octal := digitEscape(s)
	t.pos += n
	switch {
	case octal:
		t.emit(literal(rune(value)), true)
	case value > t.groups:
		return fmt.Errorf("invalid group reference %d", value)
	default:
		t.repeats++
		t.emit(fmt.Sprintf(`\k<%d>`, value), true)
	}
	return nil
}

// asciiSets are \d, \D, \s, \S, \w and \W under the ASCII flag.
var asciiSets = [...]string{
	`0-9`, `\x00-/:-` + "\U0010FFFF",
	`\t-\r\x20`, `\x00-\x08\x0E-\x1F!-` + "\U0010FFFF",
	`a-zA-Z0-9_`, `\x00-/:-@\x5B-\x5E\x60\x7B-` + "\U0010FFFF",
}

// characterEscape reads an escape that may stand inside brackets.
func (t *translator) characterEscape() (text string, isSet bool, err error) {
	if t.pos == len(t.src) {
		return "", false, errors.New("bad escape (end of pattern)")
	}
	r := t.next()
	if i := strings.IndexRune("dDsSwW", r); i >= 0 && t.flags&ASCII != 0 {
		return asciiSets[i], true, nil
	} else if i >= 0 {
		return `\` + string(r), true, nil
	}
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return literal(rune("\a\b\f\n\r\t\v"[i])), false, nil
	}
	switch i := strings.IndexRune("xuU", r); {
	case i >= 0:
		digits := t.ahead(2 << i)
		code, err := strconv.ParseUint(digits, 16, 21)
		if err != nil || len(digits) != 2<<i {
			return "", false, fmt.Errorf(`incomplete escape \%c`, r)
		}
		t.pos += len(digits)
		return literal(rune(code)), false, nil
	case '0' <= r && r <= '7':
		code := r - '0'
		for n := 1; n < 3 && t.pos < len(t.src) && t.src[t.pos]&^7 == '0'; n++ {
			code = code*8 + t.next() - '0'
		}
		return literal(code), false, nil
	case isLetter(r), isDigit(r):
		return "", false, fmt.Errorf(`bad escape \%c`, r)
	}
	return literal(r), false, nil
}

func (t *translator) class() error {
	var b strings.Builder
	b.WriteByte('[')
	if t.accept("^") {
		b.WriteByte('^')
	}
	for first := true; first || !t.accept("]"); first = false {
		item, isSet, err := t.classItem()
		if err == nil && t.ahead(2) != "-]" && t.accept("-") {
			high, highIsSet, highErr := t.classItem()
			if item, err = item+"-"+high, highErr; isSet || highIsSet {
				err = errors.New("bad character range")
			}
		}
		if err != nil {
			return err
		}
		b.WriteString(item)
	}
	t.emit(b.String()+"]", true)
	return nil
}

func (t *translator) classItem() (text string, isSet bool, err error) {
	switch {
	case t.pos == len(t.src):
		return "", false, errors.New("unterminated character set")
	case t.accept(`\`):
		return t.characterEscape()
	}
	return literal(t.next()), false, nil
}
