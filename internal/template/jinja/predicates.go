package jinja

import (
	"math"
	"slices"

	"github.com/drover/drover/internal/template/pyre"
)

// valueTests are the tests on types, numbers, text and lists.
func valueTests() table {
	comparison := func(op string) *builtin {
		return def("other", func(c *call) any { return compare(op, c.self, c.arg("other")) })
	}
	eq, ne, lt, le, gt, ge := comparison("=="), comparison("!="), comparison("<"), comparison("<="), comparison(">"), comparison(">=")
	subset := def("b", func(c *call) any { return isSubset(c.self, c.arg("b")) })
	superset := def("b", func(c *call) any { return isSubset(c.arg("b"), c.self) })
	nan := onValue(func(v any) bool { return is[float64](v) && math.IsNaN(asFloat(v)) })
	version := def("version operator? strict? version_type?", compareVersions)
	return table{
		"defined":   tolerant("", func(c *call) any { return !isUndefined(c.self) }),
		"undefined": tolerant("", func(c *call) any { return isUndefined(c.self) }),

		"none": onValue(func(v any) bool { return v == nil }), "boolean": onValue(is[bool]),
		"true": onValue(func(v any) bool { return is[bool](v) && truthy(v) }), "false": onValue(func(v any) bool { return is[bool](v) && !truthy(v) }),
		"number": onValue(isNumber), "float": onValue(is[float64]),
		"integer": onValue(func(v any) bool { return isInteger(v) && !is[bool](v) }),
		"string":  onValue(is[string]), "mapping": onValue(is[*dict]), "callable": onValue(is[callable]),
		"sequence": onValue(hasLength), "iterable": onValue(hasLength),
		"lower": onText(isLower), "upper": onText(isUpper),
		"escaped": def("", func(c *call) any { return c.isMarkup(c.self) }),
		"filter":  def("", func(c *call) any { return c.exists(filterKind, asString(c.self)) }),
		"test":    def("", func(c *call) any { return c.exists(testKind, asString(c.self)) }),

		"eq": eq, "equalto": eq, "==": eq, "ne": ne, "!=": ne, "lt": lt, "lessthan": lt, "<": lt,
		"le": le, "<=": le, "gt": gt, "greaterthan": gt, ">": gt, "ge": ge, ">=": ge,
		"sameas": def("other", func(c *call) any { return same(c.self, c.arg("other")) }),

		"odd":         onValue(func(v any) bool { return equal(arithmetic("%", v, 2), 1) }),
		"even":        onValue(func(v any) bool { return equal(arithmetic("%", v, 2), 0) }),
		"divisibleby": def("num", func(c *call) any { return equal(arithmetic("%", c.self, c.arg("num")), 0) }),
		"nan":         nan, "isnan": nan,

		"in":       def("seq", func(c *call) any { return contains(c.arg("seq"), c.self) }),
		"contains": def("value", func(c *call) any { return contains(c.self, c.arg("value")) }),
		"subset":   subset, "issubset": subset, "superset": superset, "issuperset": superset,
		"any":    onValue(func(v any) bool { return slices.ContainsFunc(items(v), truthy) }),
		"all":    onValue(func(v any) bool { return !slices.ContainsFunc(items(v), func(m any) bool { return !truthy(m) }) }),
		"truthy": def("convert_bool?", func(c *call) any { return isTruthy(c) }),
		"falsy":  def("convert_bool?", func(c *call) any { return !isTruthy(c) }),

		"match":   def("pattern? ignorecase? multiline?", func(c *call) any { return matches(c, "match") }),
		"search":  def("pattern? ignorecase? multiline?", func(c *call) any { return matches(c, "search") }),
		"regex":   def("pattern? ignorecase? multiline? match_type?", func(c *call) any { return matches(c, c.option("match_type", "search", "match", "fullmatch")) }),
		"version": version, "version_compare": version,

		"uri": def("schemes?", func(c *call) any { return isURI(c) }),
		"url": def("schemes?", func(c *call) any {
			return isURI(c) && (urlPart(c.self, 2) != "" || lower(urlPart(c.self, 1)) == "file")
		}),
		"urn": onValue(func(v any) bool { return lower(urlPart(v, 1)) == "urn" }),

		"vault_encrypted": def("", func(c *call) any { return c.isVaulted(c.self) }),
	}
}

func hasLength(v any) bool {
	_, ok := tryLength(v)
	return ok
}

// same is Python's `is`, with equal scalars of one type taken to be one object.
func same(a, b any) bool {
	if isMutable(a) {
		return a == b
	}
	return typeName(a) == typeName(b) && equal(a, b)
}

func isSubset(a, b any) bool {
	inB := newSet(items(b))
	return !slices.ContainsFunc(items(a), func(v any) bool { return !inB.has(v) })
}

func isTruthy(c *call) bool {
	if result, ok := spelledBool(c.self); ok && c.flag("convert_bool", false) {
		return result
	}
	return truthy(c.self)
}

func matches(c *call, how string) bool {
	find := choose(how == "search", (*pyre.Regexp).Search, choose(how == "match", (*pyre.Regexp).Match, (*pyre.Regexp).FullMatch))
	return must(find(c.pattern("pattern"), text(c.self))) != nil
}

// urlPart returns a group of urlParts, or "" if v is not a string.
func urlPart(v any, group int) string {
	s, _ := v.(string)
	return matchURL(s)[group]
}

func isURI(c *call) bool {
	scheme, allowed := lower(urlPart(c.self, 1)), c.arg("schemes")
	return is[string](c.self) && (!truthy(allowed) || contains(allowed, scheme))
}
