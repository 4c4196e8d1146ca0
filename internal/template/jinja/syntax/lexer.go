package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	eof kind = iota
	data
	printStart
	printEnd
	blockStart
	blockEnd
	word
	operator
	number
	quoted
)

type token struct {
	kind  kind
	text  string
	value any // of a number
	line  int
}

func (t token) String() string {
	switch t.kind {
	case eof:
		return "the end of the template"
	case printEnd:
		return "the end of the print statement"
	case blockEnd:
		return "the end of the statement"
	case quoted:
		return "a string"
	}
	return "'" + t.text + "'"
}

func fail(line int, format string, args ...any) {
	panic(&Error{line, fmt.Sprintf(format, args...)})
}

type lexer struct {
	Options
	src    string
	pos    int
	line   int
	tokens []token
}

func (l *lexer) rest() string { return l.src[l.pos:] }

func (l *lexer) advance(n int) {
	l.line += strings.Count(l.src[l.pos:l.pos+n], "\n")
	l.pos += n
}

func (l *lexer) accept(s string) bool {
	found := strings.HasPrefix(l.rest(), s)
	if found {
		l.advance(len(s))
	}
	return found
}

func (l *lexer) skipSpace() { l.advance(len(l.rest()) - len(trimLeft(l.rest()))) }

func trimLeft(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

func (l *lexer) emit(k kind, text string) {
	l.tokens = append(l.tokens, token{kind: k, text: text, line: l.line})
}

func (l *lexer) emitData(text string) {
	if text != "" {
		l.emit(data, strings.ReplaceAll(text, "\n", l.Newline))
	}
}

func (l *lexer) template() {
	for l.pos < len(l.src) {
		n, opener := l.nextOpener()
		if opener == nil {
			l.emitData(l.rest())
			break
		}
		if opener == &l.LineStatement || opener == &l.LineComment {
			l.lineTag(n, opener)
			continue
		}
		l.textBefore(n, *opener, opener != &l.VariableStart)
		switch {
		case opener == &l.CommentStart:
			l.comment()
		case opener == &l.VariableStart:
			l.emit(printStart, *opener)
			l.code(l.LiteralBackslashes, l.closePrint)
			l.emit(printEnd, "")
		case !l.raw():
			l.emit(blockStart, *opener)
			l.code(false, l.closeBlock)
			l.emit(blockEnd, "")
		}
	}
	l.emit(eof, "")
}

// nextOpener finds the next tag, and returns its distance and the option that opens it.
func (l *lexer) nextOpener() (n int, opener *string) {
	rest := l.rest()
	candidates := [...]*string{&l.VariableStart, &l.BlockStart, &l.CommentStart, &l.LineStatement, &l.LineComment}
	for n = range len(rest) {
		for _, c := range candidates {
			if *c == "" || (*c)[0] != rest[n] || !strings.HasPrefix(rest[n:], *c) {
				continue
			}
			if (c != &l.LineStatement || l.indentBefore(l.pos+n) >= 0) && (opener == nil || len(*c) > len(*opener)) {
				opener = c
			}
		}
		if opener != nil {
			break
		}
	}
	return n, opener
}

// indentBefore returns how many blanks precede at, or -1 if its line has more than blanks there.
func (l *lexer) indentBefore(at int) int {
	before := strings.TrimRight(l.src[:at], " \t\v\f")
	if before != "" && before[len(before)-1] != '\n' {
		return -1
	}
	return at - len(before)
}

// textBefore emits the n bytes before a tag, and consumes its opener and sign.
func (l *lexer) textBefore(n int, opener string, isBlock bool) {
	text, after := l.rest()[:n], l.rest()[n+len(opener):]
	skip := n + len(opener)
	switch {
	case strings.HasPrefix(after, "-"):
		text = strings.TrimRightFunc(text, unicode.IsSpace)
		skip++
	case strings.HasPrefix(after, "+"):
		skip++
	case isBlock && l.LstripBlocks:
		text = text[:max(0, n-max(0, l.indentBefore(l.pos+n)))]
	}
	l.emitData(text)
	l.advance(skip)
}

func (l *lexer) lineTag(n int, opener *string) {
	l.emitData(strings.TrimRight(l.rest()[:n], " \t\v\f"))
	l.advance(n + len(*opener))
	if opener == &l.LineComment {
		comment, _, _ := strings.Cut(l.rest(), "\n")
		l.advance(len(comment))
		return
	}
	l.emit(blockStart, *opener)
	l.code(false, l.closeLine)
	l.emit(blockEnd, "")
}

// closeLine consumes the end of a line statement, and any blank lines after it.
func (l *lexer) closeLine() bool {
	after := trimLeft(l.rest())
	space := l.rest()[:len(l.rest())-len(after)]
	if after != "" {
		space = space[:strings.LastIndexByte(space, '\n')+1]
	}
	l.advance(len(space))
	return after == "" || space != ""
}

func (l *lexer) comment() {
	n := strings.Index(l.rest(), l.CommentEnd)
	if n < 0 {
		fail(l.line, "missing end of comment tag")
	}
	if n > 0 && (l.rest()[n-1] == '-' || l.rest()[n-1] == '+') {
		n--
	}
	l.advance(n)
	l.close(l.CommentEnd, !l.NoTrimBlocks)
}

func (l *lexer) closePrint() bool {
	return !strings.HasPrefix(l.rest(), "+") && l.close(l.VariableEnd, false)
}

func (l *lexer) closeBlock() bool { return l.close(l.BlockEnd, !l.NoTrimBlocks) }

// close consumes a tag's end, if it comes next, and the whitespace that goes with it.
func (l *lexer) close(end string, trim bool) bool {
	rest := l.rest()
	signed := rest != "" && (rest[0] == '-' || rest[0] == '+') && strings.HasPrefix(rest[1:], end)
	switch {
	case signed:
		l.advance(1 + len(end))
		if rest[0] == '-' {
			l.skipSpace()
		}
	case !l.accept(end):
		return false
	case trim:
		l.accept("\n")
	}
	return true
}

// raw consumes a raw section, if the block just opened starts one.
func (l *lexer) raw() bool {
	if !l.loneWord("raw", false) {
		return false
	}
	for n := 0; ; n++ {
		i := strings.Index(l.rest()[n:], l.BlockStart)
		if i < 0 {
			fail(l.line, "missing end of raw directive")
		}
		n += i
		probe := lexer{Options: l.Options, src: l.src, pos: l.pos + n + len(l.BlockStart)}
		if !probe.accept("-") {
			probe.accept("+")
		}
		if probe.loneWord("endraw", false) {
			l.textBefore(n, l.BlockStart, true)
			return l.loneWord("endraw", !l.NoTrimBlocks)
		}
	}
}

func (l *lexer) loneWord(name string, trim bool) bool {
	pos, line := l.pos, l.line
	l.skipSpace()
	if l.accept(name) {
		if l.skipSpace(); l.close(l.BlockEnd, trim) {
			return true
		}
	}
	l.pos, l.line = pos, line
	return false
}

// code reads tokens until closed, which is asked outside brackets, says that the tag has ended.
func (l *lexer) code(literalBackslashes bool, closed func() bool) {
	for depth, start := 0, l.line; depth > 0 || !closed(); {
		switch r, size := utf8.DecodeRuneInString(l.rest()); {
		case size == 0 && depth > 0:
			fail(start, "a bracket is never closed")
		case size == 0:
			fail(start, "unexpected end of template: a tag is never closed")
		case unicode.IsSpace(r):
			l.advance(size)
		case r == '\'' || r == '"':
			l.quoted(literalBackslashes)
		case '0' <= r && r <= '9':
			l.number()
		case r == '_' || unicode.IsLetter(r):
			l.word()
		default:
			depth += l.operator(r)
		}
	}
}

func (l *lexer) word() {
	after := strings.TrimLeftFunc(l.rest(), func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	})
	n := len(l.rest()) - len(after)
	l.emit(word, l.rest()[:n])
	l.pos += n
}

// operator reads an operator and returns how it changes the depth of brackets.
func (l *lexer) operator(r rune) int {
	for _, op := range [...]string{"//", "**", "==", "!=", ">=", "<="} {
		if l.accept(op) {
			l.emit(operator, op)
			return 0
		}
	}
	if !strings.ContainsRune("+-/*%~[](){}><=.:|,;", r) {
		fail(l.line, "unexpected character %q", r)
	}
	l.emit(operator, l.rest()[:1])
	l.pos++
	switch r {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}
