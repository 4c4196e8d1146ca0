package jinja

import (
	"math"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"
)

// A queryKey is an argument written as &expression.
type queryKey func(any) any

func asKey(v any) queryKey {
	key, ok := v.(queryKey)
	if !ok {
		wrongType(v, "an &expression")
	}
	return key
}

func (q *query) callFunction(n *parsing.ASTNode, v any) any {
	args := mapSlice(n.Children, func(arg parsing.ASTNode) any {
		if arg.NodeType == parsing.ASTExpRef {
			return queryKey(func(member any) any { return q.eval(&arg.Children[0], member) })
		}
		return q.eval(&arg, v)
	})
	name := str(n.Value)
	result, known := variadicQueryFunction(name, args)
	if !known && len(args) == 1 && !is[queryKey](args[0]) {
		result, known = unaryQueryFunction(name, args[0])
	} else if !known && len(args) == 2 {
		result, known = binaryQueryFunction(name, args[0], args[1])
	}
	if !known {
		failf("JMESPath has no function %s() that takes these %d argument(s)", name, len(args))
	}
	return result
}

func variadicQueryFunction(name string, args []any) (any, bool) {
	switch {
	case len(args) == 0 || slices.ContainsFunc(args, is[queryKey]):
	case name == "not_null":
		return args[max(0, slices.IndexFunc(args, func(v any) bool { return v != nil }))], true
	case name == "merge":
		merged := newDict(nil)
		for _, d := range args {
			merged.all().Update(asDict(d).all())
		}
		return merged, true
	}
	return nil, false
}

func unaryQueryFunction(name string, v any) (any, bool) {
	itself := queryKey(func(member any) any { return member })
	switch name {
	case "abs":
		return absolute(v), true
	case "ceil", "floor":
		return truncate(choose(name == "ceil", math.Ceil, math.Floor)(asFloat(v))), true
	case "sum", "avg":
		return querySum(asList(v), name == "avg"), true
	case "length":
		return length(v), true
	case "keys":
		return newList(asDict(v).keys()), true
	case "values":
		return newList(dictValues(asDict(v))), true
	case "reverse":
		return slice(v, nil, nil, -1), true
	case "sort", "min", "max":
		return binaryQueryFunction(name+"_by", v, itself)
	case "to_array":
		return choose[any](isSequence(v), v, newList([]any{v})), true
	case "to_number":
		return queryNumber(v), true
	case "to_string":
		e := jsonEncoder{comma: ",", colon: ":", ascii: true}
		e.encode(v)
		return choose[any](is[string](v), v, string(e.out)), true
	case "type":
		return map[string]string{
			"NoneType": "null", "bool": "boolean", "int": "number", "float": "number",
			"str": "string", "list": "array", "tuple": "array", "dict": "object",
		}[typeName(v)], true
	}
	return nil, false
}

func querySum(terms []any, average bool) any {
	var total any = 0
	for _, v := range terms {
		total = arithmetic("+", total, v)
	}
	switch {
	case !average:
		return total
	case len(terms) == 0:
		return nil
	}
	return arithmetic("/", total, len(terms))
}

func queryNumber(v any) any {
	s, isText := v.(string)
	if n, ok := parseInt(s, 10); ok {
		return n
	}
	f, ok := parseFloat(s)
	return choose(isText && ok, any(f), choose(isQueryNumber(v), v, nil))
}

func binaryQueryFunction(name string, a, b any) (any, bool) {
	switch name {
	case "contains":
		return contains(a, b), true
	case "starts_with", "ends_with":
		return choose(name == "starts_with", strings.HasPrefix, strings.HasSuffix)(asString(a), asString(b)), true
	case "join":
		return join(mapSlice(asList(b), asString), asString(a)), true
	case "map":
		return newList(mapSlice(asList(b), asKey(a))), true
	case "sort_by":
		return newList(sortedBy(asList(a), asKey(b), false)), true
	case "min_by", "max_by":
		first, _ := item(tuple(sortedBy(asList(a), asKey(b), name == "max_by")), 0)
		return first, true
	}
	return nil, false
}
