package jinja

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/internal/value/pytext"
)

// The library parses a JMESPath query, and this file runs it: the library's own
// interpreter works on Go maps, which would shuffle the result of a query such as *.name.

const maxQuery = 16 << 10 // bytes; it bounds the parser's recursion

var queryLiteral = regexp.MustCompile("'(?:[^'\\\\]|\\\\.)*'|\"(?:[^\"\\\\]|\\\\.)*\"|`(?:[^`\\\\]|\\\\.)*`")

func jsonQuery(c *call) any {
	src := asString(c.arg("expr"))
	if len(src) > maxQuery {
		failLimit("a JMESPath query is longer than %d KiB", maxQuery>>10)
	}
	q := query{call: c}
	tree, err := parsing.NewParser().Parse(queryLiteral.ReplaceAllStringFunc(src, q.liftLiteral))
	if err != nil {
		failf("bad JMESPath query %s: %w", repr(src), err)
	}
	return q.eval(&tree, c.self)
}

type query struct {
	*call
	literals []any
}

// liftLiteral replaces a `literal` by its number in literals, so that integers
// and the order of keys survive. As in Python, one that is not JSON is a string.
func (q *query) liftLiteral(token string) string {
	if token[0] != '`' {
		return token
	}
	body := strings.ReplaceAll(token[1:len(token)-1], "\\`", "`")
	if !json.Valid([]byte(body)) {
		body = `"` + strings.TrimLeft(body, " ") + `"`
	}
	q.literals = append(q.literals, q.wrap(must(pytext.FromJSON([]byte(body)))))
	return "`" + str(len(q.literals)-1) + "`"
}

func isQueryTrue(v any) bool { return isQueryNumber(v) || truthy(v) }

func isQueryNumber(v any) bool { return isNumber(v) && !is[bool](v) }

func (q *query) eval(n *parsing.ASTNode, v any) any {
	q.spend(1)
	child := func(i int) any { return q.eval(&n.Children[i], v) }
	switch n.NodeType {
	case parsing.ASTIdentity, parsing.ASTCurrentNode:
		return v
	case parsing.ASTLiteral:
		if i, lifted := n.Value.(float64); lifted {
			return q.literals[int(i)]
		}
		return n.Value
	case parsing.ASTField, parsing.ASTIndex, parsing.ASTSlice:
		return querySelect(n, defined(v))
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe:
		return q.eval(&n.Children[1], child(0))
	case parsing.ASTProjection, parsing.ASTFilterProjection, parsing.ASTValueProjection, parsing.ASTFlatten:
		return q.project(n, child(0))
	case parsing.ASTMultiSelectList, parsing.ASTMultiSelectHash:
		return q.multiSelect(n, v)
	case parsing.ASTOrExpression, parsing.ASTAndExpression:
		if left := child(0); isQueryTrue(left) == (n.NodeType == parsing.ASTOrExpression) {
			return left
		}
		return child(1)
	case parsing.ASTNotExpression:
		return !isQueryTrue(child(0))
	case parsing.ASTComparator:
		return queryCompare(n.Value, child(0), child(1))
	case parsing.ASTFunctionExpression:
		return q.made(q.callFunction(n, v))
	}
	failf("the query uses syntax that is not in JMESPath's specification")
	return nil
}

func querySelect(n *parsing.ASTNode, v any) (found any) {
	switch bounds, isSlice := n.Value.([]*int); {
	case n.NodeType == parsing.ASTField && !is[*dict](v), n.NodeType != parsing.ASTField && !isSequence(v):
	case isSlice:
		b := mapSlice(bounds, func(p *int) any {
			if p == nil {
				return nil
			}
			return *p
		})
		found = slice(v, b[0], b[1], b[2])
	default:
		found, _ = item(v, n.Value)
	}
	return found
}

func (q *query) project(n *parsing.ASTNode, over any) any {
	ofValues := n.NodeType == parsing.ASTValueProjection
	if !choose(ofValues, is[*dict], isSequence)(defined(over)) {
		return nil
	}
	members := membersOrValues(over)
	if n.NodeType == parsing.ASTFlatten {
		return q.made(newList(flattened(nil, members, 1, false, &walk{})))
	}
	var results []any
	for _, v := range members {
		if n.NodeType == parsing.ASTFilterProjection && !isQueryTrue(q.eval(&n.Children[2], v)) {
			continue
		}
		if v = q.eval(&n.Children[1], v); v != nil {
			results = append(results, v)
		}
	}
	return newList(results)
}

func (q *query) multiSelect(n *parsing.ASTNode, v any) any {
	if v == nil {
		return nil
	}
	if n.NodeType == parsing.ASTMultiSelectList {
		return newList(mapSlice(n.Children, func(child parsing.ASTNode) any { return q.eval(&child, v) }))
	}
	d := value.NewDict()
	for _, pair := range n.Children {
		d.Set(pair.Value, q.eval(&pair.Children[0], v))
	}
	return ownDict(d)
}

func queryCompare(token, a, b any) any {
	i := slices.Index([]any{parsing.TOKEQ, parsing.TOKNE, parsing.TOKLT, parsing.TOKLTE, parsing.TOKGT, parsing.TOKGTE}, token)
	if i < 2 {
		return (is[bool](a) == is[bool](b) && equal(a, b)) == (i == 0)
	}
	if !isQueryNumber(a) && !is[string](a) || !isQueryNumber(b) && !is[string](b) {
		return nil
	}
	return compare([]string{"<", "<=", ">", ">="}[i-2], a, b)
}
