package syntax

import (
	"slices"
	"strings"
)

// MaxNesting bounds the depth of a tree, and so the stack that walking it needs.
const MaxNesting = 500

// Parse parses a template. Its error is an *Error.
func Parse(src string, o Options) (tree *Tree, err error) {
	defer catch(&err)
	l := lexer{Options: o, line: 1}
	if strings.HasPrefix(src, Header) && !o.NoHeader {
		src = l.readHeader(src)
		l.line++
	}
	l.fillDefaults()
	l.src = strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", "\n")
	if !l.KeepTrailingNewline {
		l.src = strings.TrimSuffix(l.src, "\n")
	}
	l.template()
	p := parser{tokens: l.tokens, tree: &Tree{Options: l.Options}}
	p.tree.Body, _ = p.body()
	return p.tree, nil
}

// ParseExpr parses a bare expression into a tree of one Print. Its error is an *Error.
func ParseExpr(src string) (tree *Tree, err error) {
	defer catch(&err)
	p := expressionParser(src)
	p.tree.Body = []Stmt{&Print{1, p.wholeExpression()}}
	return p.tree, nil
}

func expressionParser(src string) *parser {
	l := lexer{src: src, line: 1}
	l.code(false, func() bool { return l.rest() == "" })
	l.emit(eof, "")
	return &parser{tokens: l.tokens, tree: &Tree{}, bare: true}
}

func (p *parser) wholeExpression() Expr {
	x := p.expression()
	p.expectKind(eof, "the end of the expression")
	return x
}

func catch(err *error) {
	switch e := recover().(type) {
	case nil:
	case *Error:
		*err = e
	default:
		panic(e)
	}
}

type parser struct {
	tokens []token
	pos    int
	depth  int
	tree   *Tree
	bare   bool     // the text is an expression, not a template
	macros []*Macro // being parsed, outermost first
	inLoop bool     // a break here would have a loop to leave
}

func (p *parser) peek() token { return p.tokens[p.pos] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != eof {
		p.pos++
	}
	return t
}

// at reports whether the next tokens are these words or operators.
func (p *parser) at(texts ...string) bool {
	for i, text := range texts {
		if t := &p.tokens[p.pos+i]; t.text != text || t.kind != word && t.kind != operator {
			return false
		}
	}
	return true
}

func (p *parser) accept(texts ...string) bool {
	found := p.at(texts...)
	if found {
		p.pos += len(texts)
	}
	return found
}

// acceptAny consumes and returns one of texts, or returns "".
func (p *parser) acceptAny(texts ...string) string {
	for _, text := range texts {
		if p.accept(text) {
			return text
		}
	}
	return ""
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) expectKind(k kind, what string) string {
	if p.peek().kind != k {
		p.unexpected(what)
	}
	return p.next().text
}

func (p *parser) name() string { return p.expectKind(word, "a name") }

func (p *parser) unexpected(want string) { p.fail("expected %s, got %s", want, p.peek()) }

func (p *parser) fail(format string, args ...any) { fail(p.peek().line, format, args...) }

// deepen counts one level of the tree, and returns the depth before it.
func (p *parser) deepen() int {
	if p.depth++; p.depth > MaxNesting {
		p.fail("nested more than the limit of %d levels deep", MaxNesting)
	}
	return p.depth - 1
}

func (p *parser) restore(depth int) { p.depth = depth }

// commaSeparated calls item for each member of a list that ends with end.
func (p *parser) commaSeparated(end string, item func()) {
	for !p.accept(end) {
		if item(); !p.at(end) && !p.accept(",") {
			p.unexpected("',' or '" + end + "'")
		}
	}
}

// body parses statements up to a tag named in ends, and returns which it was.
func (p *parser) body(ends ...string) ([]Stmt, string) {
	defer p.restore(p.deepen())
	var body []Stmt
	for {
		switch t := p.next(); t.kind {
		case data:
			body = append(body, &Text{At(t.line), t.text})
		case printStart:
			body = append(body, &Print{At(t.line), p.tuple(p.expression)})
			p.expectKind(printEnd, "the end of the print statement")
		case blockStart:
			tag := p.expectKind(word, "a tag name")
			if slices.Contains(ends, tag) {
				return body, tag
			}
			body = append(body, p.statement(At(t.line), tag, ends))
			p.expectKind(blockEnd, "the end of the statement")
		default:
			if len(ends) > 0 {
				p.fail("unexpected end of template: '%s' is missing", ends[len(ends)-1])
			}
			return body, ""
		}
	}
}
