package syntax

import (
	"slices"
	"strings"
)

func (p *parser) statement(at At, tag string, ends []string) Stmt {
	switch tag {
	case "if":
		return p.ifStatement(at)
	case "for":
		return p.forStatement(at)
	case "set":
		return p.setStatement(at)
	case "with":
		return p.withStatement(at)
	case "macro":
		return p.macroStatement(at)
	case "call":
		return p.callStatement(at)
	case "filter":
		body := &Capture{}
		return &Print{at, p.capture(p.filter(body), body, "endfilter")}
	case "block":
		return p.blockStatement(at)
	case "extends":
		return p.noteLoad(&Extends{at, p.expression()})
	case "include":
		return p.noteLoad(&Include{at, p.expression(), p.accept("ignore", "missing"), p.context(true)})
	case "import":
		return p.noteLoad(p.importStatement(at))
	case "from":
		return p.noteLoad(p.fromStatement(at))
	case "print":
		return &Print{at, p.expression()}
	case "do":
		p.tree.Do = at
		return &Do{at, p.tuple(p.expression)}
	case "break", "continue":
		if !p.inLoop {
			p.fail("'%s' is outside a loop", tag)
		}
		p.tree.Jump = at
		return &Jump{at, tag == "break"}
	case "autoescape": // Ansible's native output is never escaped, so this only opens a scope
		p.expression()
		return &With{At: at, Body: p.bodyUntil("endautoescape")}
	}
	if len(ends) > 0 {
		p.fail("unknown tag '%s'; the open block ends with '%s'", tag, ends[len(ends)-1])
	}
	p.fail("unknown tag '%s'", tag)
	return nil
}

// suite ends the current tag and parses the body that it opens.
func (p *parser) suite(ends ...string) ([]Stmt, string) {
	p.accept(":")
	p.expectKind(blockEnd, "the end of the statement")
	return p.body(ends...)
}

func (p *parser) bodyUntil(end string) []Stmt {
	body, _ := p.suite(end)
	return body
}

func (p *parser) ifStatement(at At) Stmt {
	defer p.restore(p.deepen())
	s := &If{At: at, Test: p.tuple(p.or)}
	var end string
	switch s.Then, end = p.suite("elif", "else", "endif"); end {
	case "elif":
		s.Else = []Stmt{p.ifStatement(At(p.peek().line))}
	case "else":
		s.Else = p.bodyUntil("endif")
	}
	return s
}

func (p *parser) forStatement(at At) Stmt {
	s := &For{At: at, Target: p.tuple(p.target)}
	p.expect("in")
	s.Over = p.tuple(p.or)
	if p.accept("if") {
		s.Filter = p.expression()
	}
	s.Recursive = p.accept("recursive")
	outer := p.inLoop
	p.inLoop = true
	var end string
	s.Body, end = p.suite("else", "endfor")
	// A jump in the else part belongs to the loop around this one, which a recursive call could not reach.
	p.inLoop = outer && !s.Recursive
	if end == "else" {
		s.Else = p.bodyUntil("endfor")
	}
	p.inLoop = outer
	return s
}

// bodyApart is bodyUntil for a body that may run elsewhere than in the loop around it.
func (p *parser) bodyApart(end string) []Stmt {
	outer := p.inLoop
	p.inLoop = false
	body := p.bodyUntil(end)
	p.inLoop = outer
	return body
}

func (p *parser) target() Expr {
	x := p.primary()
	if !assignable(x) {
		p.fail("only names can be assigned to")
	}
	return x
}

func assignable(x Expr) bool {
	if t, ok := x.(*Tuple); ok {
		return !slices.ContainsFunc(t.Items, func(x Expr) bool { return !assignable(x) })
	}
	_, ok := x.(*Name)
	return ok
}

func (p *parser) setStatement(at At) Stmt {
	target := p.tuple(func() Expr {
		x := p.target()
		if p.accept(".") {
			return attr(x, p.name())
		}
		return x
	})
	if p.accept("=") {
		return &Set{at, target, p.tuple(p.expression)}
	}
	body := &Capture{}
	return &Set{at, target, p.capture(body, body, "endset")}
}

// capture parses the filters that follow x, and then the block that feeds them.
func (p *parser) capture(x Expr, body *Capture, end string) Expr {
	defer p.restore(p.depth)
	for p.accept("|") {
		p.deepen()
		x = p.filter(x)
	}
	body.Body = p.bodyUntil(end)
	return x
}

func (p *parser) withStatement(at At) Stmt {
	s := &With{At: at}
	for p.peek().kind != blockEnd {
		if len(s.Targets) > 0 {
			p.expect(",")
		}
		s.Targets = append(s.Targets, p.tuple(p.target))
		p.expect("=")
		s.Values = append(s.Values, p.expression())
	}
	s.Body = p.bodyUntil("endwith")
	return s
}

func (p *parser) macroStatement(at At) Stmt {
	m := &Macro{At: at, Name: p.name()}
	p.expect("(")
	p.parameters(m)
	p.macroBody(m, "endmacro")
	return m
}

func (p *parser) parameters(m *Macro) {
	p.commaSeparated(")", func() {
		m.Params = append(m.Params, p.name())
		var fallback Expr
		if p.accept("=") {
			fallback = p.expression()
		} else if n := len(m.Defaults); n > 0 && m.Defaults[n-1] != nil {
			p.fail("non-default argument follows default argument")
		}
		m.Defaults = append(m.Defaults, fallback)
	})
}

func (p *parser) macroBody(m *Macro, end string) {
	p.macros = append(p.macros, m)
	m.Body = p.bodyApart(end)
	p.macros = p.macros[:len(p.macros)-1]
}

func (p *parser) callStatement(at At) Stmt {
	caller := &Macro{At: at, Name: "caller"}
	if p.accept("(") {
		p.parameters(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.fail("the call tag needs a call")
	}
	p.macroBody(caller, "endcall")
	return &CallBlock{at, call, caller}
}

func (p *parser) blockStatement(at At) Stmt {
	b := &Block{At: at, Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if slices.ContainsFunc(p.tree.Blocks, func(other *Block) bool { return other.Name == b.Name }) {
		p.fail("block '%s' defined twice", b.Name)
	}
	p.tree.Blocks = append(p.tree.Blocks, b)
	b.Body = p.bodyApart("endblock")
	p.accept(b.Name)
	return b
}

func (p *parser) context(byDefault bool) bool {
	return p.accept("with", "context") || !p.accept("without", "context") && byDefault
}

func (p *parser) noteLoad(s Stmt) Stmt {
	p.tree.Loads = append(p.tree.Loads, s)
	return s
}

func (p *parser) importStatement(at At) Stmt {
	template := p.expression()
	p.expect("as")
	return &Import{At: at, Template: template, As: p.name(), WithContext: p.context(false)}
}

func (p *parser) fromStatement(at At) Stmt {
	s := &Import{At: at, Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.at("with", "context") && !p.at("without", "context"); more = p.accept(",") {
		name := p.name()
		if strings.HasPrefix(name, "_") {
			p.fail("names starting with an underline cannot be imported")
		}
		alias := name
		if p.accept("as") {
			alias = p.name()
		}
		s.Names, s.Aliases = append(s.Names, name), append(s.Aliases, alias)
	}
	s.WithContext = p.context(false)
	return s
}
