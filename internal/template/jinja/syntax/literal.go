package syntax

import (
	"strings"

	"github.com/drover/drover/internal/value/pytext"
)

func (l *lexer) number() {
	afterDot := l.pos > 0 && l.src[l.pos-1] == '.' // a.0.1 is two indexes
	value, n, err := pytext.ScanNumber(l.rest(), !afterDot)
	if err != nil {
		fail(l.line, "%v", err)
	}
	l.tokens = append(l.tokens, token{kind: number, text: l.rest()[:n], value: value, line: l.line})
	l.pos += n
}

func (l *lexer) quoted(literalBackslashes bool) {
	body, closed := pytext.QuotedBody(l.rest())
	if !closed {
		fail(l.line, "a string is never closed")
	}
	text := body
	if l.Newline != "" {
		text = strings.ReplaceAll(text, "\n", l.Newline)
	}
	if !literalBackslashes {
		var err error
		if text, err = pytext.Unescape(text); err != nil {
			fail(l.line, "%v", err)
		}
	}
	l.emit(quoted, text)
	l.advance(len(body) + 2)
}
