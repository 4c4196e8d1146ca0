// Package syntax parses Jinja templates and expressions into trees.
package syntax

// An Expr is one of the expression types of this package.
type Expr interface{ expr() }

// A Stmt is one of the statement types of this package.
type Stmt interface{ SourceLine() int }

type isExpr struct{}

func (isExpr) expr() {}

// At is the line, counted from 1, on which a statement starts.
type At int

// SourceLine returns the line.
func (a At) SourceLine() int { return int(a) }

// Expressions.
type (
	// Const is nil, a bool, an int, a *big.Int, a float64 or a string.
	Const struct {
		isExpr
		Value any
		// Embedded is set for a string that is itself a template, in the two places
		// where Ansible still renders one: a bare expression and a lookup's terms.
		Embedded *Tree
	}
	// Name is a variable.
	Name struct {
		isExpr
		Name string
	}
	// List is [a, b].
	List struct {
		isExpr
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		isExpr
		Items []Expr
	}
	// Dict is {a: b}.
	Dict struct {
		isExpr
		Keys, Values []Expr
	}
	// Attr is X.Name. Key is Name, boxed once.
	Attr struct {
		isExpr
		X    Expr
		Name string
		Key  any
	}
	// Index is X[Key].
	Index struct {
		isExpr
		X, Key Expr
	}
	// Slice is X[Start:Stop:Step], where each bound may be nil.
	Slice struct {
		isExpr
		X, Start, Stop, Step Expr
	}
	// Unary is not X, -X or +X.
	Unary struct {
		isExpr
		Op string
		X  Expr
	}
	// Binary is arithmetic, ~, and or or.
	Binary struct {
		isExpr
		Op   string
		X, Y Expr
	}
	// Compare is a chain such as X < Rest[0] not in Rest[1].
	Compare struct {
		isExpr
		X    Expr
		Ops  []string
		Rest []Expr
	}
	// Cond is Then if Test else Else, where Else may be nil.
	Cond struct {
		isExpr
		Test, Then, Else Expr
	}
	// Call is Func(Args).
	Call struct {
		isExpr
		Func Expr
		Args
	}
	// Apply is X | Name(Args), or X is Name(Args).
	Apply struct {
		isExpr
		X      Expr
		Name   string
		IsTest bool
		Args
	}
	// Capture is what the body of a set or filter block renders.
	Capture struct {
		isExpr
		Body []Stmt
	}
)

// Args are the arguments of a call.
type Args struct {
	Positional []Expr
	Names      []string
	Named      []Expr
	Star       Expr // *x, or nil
	StarStar   Expr // **x, or nil
}

// Statements.
type (
	// Text is literal output.
	Text struct {
		At
		Text string
	}
	// Print is {{ X }}, or a filter block.
	Print struct {
		At
		X Expr
	}
	// If holds an elif as a lone If in Else.
	If struct {
		At
		Test       Expr
		Then, Else []Stmt
	}
	// For is a loop, whose Filter may be nil.
	For struct {
		At
		Target, Over, Filter Expr
		Recursive            bool
		Body, Else           []Stmt
	}
	// Jump is a break or a continue, which ends the turn of the loop around it.
	Jump struct {
		At
		Break bool
	}
	// Do evaluates X for its effect.
	Do struct {
		At
		X Expr
	}
	// Set assigns to a Name, a Tuple of targets, or an Attr of a namespace.
	Set struct {
		At
		Target, Value Expr
	}
	// With assigns for the length of its body.
	With struct {
		At
		Targets, Values []Expr
		Body            []Stmt
	}
	// Macro defines a macro. A parameter with no default has a nil one.
	Macro struct {
		At
		Name                    string
		Params                  []string
		Defaults                []Expr
		Body                    []Stmt
		Varargs, Kwargs, Caller bool // whether the body uses these names
	}
	// CallBlock makes Call with its body as the macro named caller.
	CallBlock struct {
		At
		Call   *Call
		Caller *Macro
	}
	// Block is a part that a child template may replace.
	Block struct {
		At
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
	// Extends names the parent template.
	Extends struct {
		At
		Template Expr
	}
	// Include renders another template in place.
	Include struct {
		At
		Template                   Expr
		IgnoreMissing, WithContext bool
	}
	// Import binds a whole template to As, or else its Names to Aliases.
	Import struct {
		At
		Template       Expr
		As             string
		Names, Aliases []string
		WithContext    bool
	}
)

// A Tree is a parsed template. It is never changed after parsing.
type Tree struct {
	Body    []Stmt
	Blocks  []*Block
	Options Options // after any #jinja2: header

	// The names that the template mentions, in order and with repeats.
	Filters, Tests, Variables []string
	// AskedFilters and AskedTests are the names before "is filter" and "is test".
	AskedFilters, AskedTests []string
	// Lookups are the calls of lookup, query and q.
	Lookups []*Call
	// Loads are the Include, Import and Extends statements.
	Loads []Stmt
	// Do and Jump are the last lines that need the extensions do and loopcontrols, or zero.
	Do, Jump At
}

// Error is a mistake in a template's text.
type Error struct {
	Line int
	Msg  string
}

func (e *Error) Error() string { return "syntax error in template: " + e.Msg }
