package syntax

import (
	"slices"
	"strings"
)

// tuple parses one item, or several with commas between them and no brackets.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.at(",") {
		return first
	}
	t := &Tuple{Items: []Expr{first}}
	for p.accept(",") && !p.atTupleEnd() {
		t.Items = append(t.Items, item())
	}
	return t
}

func (p *parser) atTupleEnd() bool {
	k := p.peek().kind
	return k == printEnd || k == blockEnd || p.at(")") || p.at("in")
}

func (p *parser) expression() Expr {
	defer p.restore(p.deepen())
	x := p.or()
	for p.accept("if") {
		p.deepen()
		cond := &Cond{Then: x, Test: p.or()}
		if p.accept("else") {
			cond.Else = p.expression()
		}
		x = cond
	}
	return x
}

// binary parses operands joined by ops, which group from the left.
func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	defer p.restore(p.depth)
	x := operand()
	for op := p.acceptAny(ops...); op != ""; op = p.acceptAny(ops...) {
		p.deepen()
		x = &Binary{Op: op, X: x, Y: operand()}
	}
	return x
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) concat() Expr  { return p.binary(p.product, "~") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restore(p.deepen())
	return &Unary{Op: "not", X: p.not()}
}

func (p *parser) comparison() Expr {
	c := Compare{X: p.sum()}
	for {
		op := p.acceptAny("==", "!=", "<", "<=", ">", ">=", "in")
		if op == "" && p.accept("not", "in") {
			op = "not in"
		}
		switch {
		case op != "":
			c.Ops, c.Rest = append(c.Ops, op), append(c.Rest, p.sum())
		case c.Ops == nil:
			return c.X
		default:
			return new(c)
		}
	}
}

func (p *parser) filtered() Expr {
	defer p.restore(p.depth)
	for x := p.signed(); ; p.deepen() {
		switch {
		case p.accept("|"):
			x = p.filter(x)
		case p.accept("is", "not"):
			x = &Unary{Op: "not", X: p.test(x)}
		case p.accept("is"):
			x = p.test(x)
		case p.accept("("):
			x = p.call(x)
		default:
			return x
		}
	}
}

func (p *parser) signed() Expr {
	if op := p.acceptAny("-", "+"); op != "" {
		defer p.restore(p.deepen())
		return &Unary{Op: op, X: p.signed()}
	}
	return p.postfix(p.primary())
}

func (p *parser) primary() Expr {
	switch t := p.peek(); {
	case t.kind == word:
		return p.word(p.next().text)
	case t.kind == number:
		return &Const{Value: p.next().value}
	case t.kind == quoted:
		return p.text()
	case p.accept("(", ")"):
		return &Tuple{}
	case p.accept("("):
		x := p.tuple(p.expression)
		p.expect(")")
		return x
	case p.accept("["):
		list := &List{}
		p.commaSeparated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.accept("{"):
		return p.dict()
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) text() Expr {
	var b strings.Builder
	for p.peek().kind == quoted {
		b.WriteString(p.next().text)
	}
	c := &Const{Value: b.String()}
	if p.bare {
		embed(c)
	}
	return c
}

// embed parses the strings in x that are templates, where they can reach its
// result whole. One that does not parse stays text.
func embed(x Expr) {
	var parts []Expr
	switch x := x.(type) {
	case *Const:
		if s, ok := x.Value.(string); ok && (strings.Contains(s, "{{") || strings.Contains(s, "{%")) {
			x.Embedded, _ = Parse(s, Options{LiteralBackslashes: true})
		}
	case *List:
		parts = x.Items
	case *Tuple:
		parts = x.Items
	case *Dict:
		parts = x.Values
	case *Cond:
		parts = []Expr{x.Then, x.Else}
	case *Binary:
		if _, joinsLists := x.X.(*List); x.Op == "or" || x.Op == "+" && joinsLists {
			parts = []Expr{x.X, x.Y}
		}
	case *Apply:
		if x.Name == "default" || x.Name == "d" || x.Name == "ternary" {
			parts = x.Positional
		}
	}
	for _, part := range parts {
		embed(part)
	}
}

func (p *parser) word(text string) Expr {
	switch text {
	case "true", "True":
		return &Const{Value: true}
	case "false", "False":
		return &Const{Value: false}
	case "none", "None":
		return &Const{}
	}
	for _, m := range p.macros {
		m.Varargs = m.Varargs || text == "varargs"
		m.Kwargs = m.Kwargs || text == "kwargs"
		m.Caller = m.Caller || text == "caller"
	}
	p.tree.Variables = append(p.tree.Variables, text)
	return &Name{Name: text}
}

func (p *parser) dict() Expr {
	d := &Dict{}
	p.commaSeparated("}", func() {
		d.Keys = append(d.Keys, p.expression())
		p.expect(":")
		d.Values = append(d.Values, p.expression())
	})
	return d
}

func attr(x Expr, name string) *Attr { return &Attr{X: x, Name: name, Key: name} }

func (p *parser) postfix(x Expr) Expr {
	defer p.restore(p.depth)
	for ; ; p.deepen() {
		switch {
		case p.accept("."):
			if p.peek().kind == number {
				x = &Index{X: x, Key: &Const{Value: p.next().value}}
			} else {
				x = attr(x, p.name())
			}
		case p.accept("["):
			x = p.subscript(x)
			p.expect("]")
		case p.accept("("):
			x = p.call(x)
		default:
			return x
		}
	}
}

func (p *parser) subscript(x Expr) Expr {
	s := &Slice{X: x}
	if !p.at(":") {
		s.Start = p.tuple(p.expression)
	}
	if !p.accept(":") {
		return &Index{X: x, Key: s.Start}
	}
	if !p.at(":") && !p.at("]") {
		s.Stop = p.expression()
	}
	if p.accept(":") && !p.at("]") {
		s.Step = p.expression()
	}
	return s
}

func (p *parser) call(f Expr) Expr {
	c := &Call{Func: f, Args: p.arguments()}
	if n, ok := f.(*Name); ok && (n.Name == "lookup" || n.Name == "query" || n.Name == "q") {
		p.tree.Lookups = append(p.tree.Lookups, c)
		embed(&List{Items: c.Positional})
	}
	return c
}

// appendConstant adds args[i] to names if it is a string literal.
func appendConstant(names []string, args []Expr, i int) []string {
	if i < len(args) {
		if c, ok := args[i].(*Const); ok {
			if name, ok := c.Value.(string); ok {
				return append(names, name)
			}
		}
	}
	return names
}

func (p *parser) arguments() (a Args) {
	p.commaSeparated(")", func() {
		switch t := p.peek(); {
		case a.StarStar != nil:
			p.fail("no argument may follow **")
		case a.Star == nil && p.accept("*"):
			a.Star = p.expression()
		case p.accept("**"):
			a.StarStar = p.expression()
		case t.kind == word && p.accept(t.text, "="):
			if slices.Contains(a.Names, t.text) {
				p.fail("keyword argument repeated: %s", t.text)
			}
			a.Names, a.Named = append(a.Names, t.text), append(a.Named, p.expression())
		case a.Star != nil || a.Names != nil:
			p.fail("a positional argument follows a keyword argument or *")
		default:
			a.Positional = append(a.Positional, p.expression())
		}
	})
	return a
}

func (p *parser) dottedName() string {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	return name
}

func (p *parser) filter(x Expr) Expr {
	f := &Apply{X: x, Name: p.dottedName()}
	if p.accept("(") {
		f.Args = p.arguments()
	}
	p.tree.Filters = append(p.tree.Filters, f.Name)
	switch strings.TrimPrefix(strings.TrimPrefix(f.Name, "ansible.builtin."), "ansible.legacy.") {
	case "map":
		p.tree.Filters = appendConstant(p.tree.Filters, f.Positional, 0)
	case "select", "reject":
		p.tree.Tests = appendConstant(p.tree.Tests, f.Positional, 0)
	case "selectattr", "rejectattr":
		p.tree.Tests = appendConstant(p.tree.Tests, f.Positional, 1)
	}
	return f
}

func (p *parser) test(x Expr) Expr {
	defer p.restore(p.deepen())
	t := &Apply{X: x, Name: p.dottedName(), IsTest: true}
	p.tree.Tests = append(p.tree.Tests, t.Name)
	switch strings.TrimPrefix(t.Name, "ansible.builtin.") {
	case "filter":
		p.tree.AskedFilters = appendConstant(p.tree.AskedFilters, []Expr{x}, 0)
	case "test":
		p.tree.AskedTests = appendConstant(p.tree.AskedTests, []Expr{x}, 0)
	}
	switch k := p.peek().kind; {
	case p.accept("("):
		t.Args = p.arguments()
	case p.at("else"), p.at("or"), p.at("and"):
	case p.at("is"):
		p.fail("tests cannot be chained with 'is'")
	case k == word, k == number, k == quoted, p.at("["), p.at("{"):
		t.Positional = []Expr{p.postfix(p.primary())}
	}
	return t
}
