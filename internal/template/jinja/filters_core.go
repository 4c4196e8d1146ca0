package jinja

import (
	"math/big"
	"slices"
	"strings"
)

// coreFilters choose between values and convert them.
func coreFilters() table {
	orDefault := tolerant("default_value? boolean?", func(c *call) any {
		if isUndefined(c.self) || c.flag("boolean", false) && !truthy(c.self) {
			return c.argOr("default_value", "")
		}
		return c.self
	})
	count := tolerant("", func(c *call) any { return c.length(c.self) })
	return table{
		"default": orDefault, "d": orDefault, "length": count, "count": count,
		"mandatory":  tolerant("msg?", mandatory),
		"ternary":    tolerant("true_val false_val none_val?", ternary),
		"type_debug": tolerant("", func(c *call) any { return choose[any](hasFailed(c.self), c.self, typeName(c.self)) }),
		"string":     onValue(str),
		"list":       onValue(toList),
		"bool":       def("", toBool),
		"int":        def("default? base?", toInt),
		"float":      def("default?", toFloat),
		"attr": def("name", func(c *call) any {
			v, ok := c.attribute(c.self, asString(c.arg("name")))
			return choose(ok, v, c.missing(c.self, c.arg("name")))
		}),
	}
}

func mandatory(c *call) any {
	u, ok := c.self.(*undefined)
	switch {
	case !ok, u.cause != nil:
	case c.arg("msg") != nil:
		failf("%s", str(c.arg("msg")))
	case u.key != nil:
		failf("Mandatory variable %s not defined.", repr(u.key))
	case u.name != "":
		failf("Mandatory variable '%s' not defined.", u.name)
	default:
		failf("Mandatory variable not defined.")
	}
	return c.self
}

func ternary(c *call) any {
	if c.self == nil && c.arg("none_val") != nil {
		return c.arg("none_val")
	}
	return c.arg(choose(truthy(c.self), "true_val", "false_val"))
}

func toList(v any) any {
	if l, ok := v.(*list); ok && l.isSealed() {
		l.link()
		return shallowCopy(l)
	}
	if members := items(v); !is[*list](v) {
		return &list{items: members}
	}
	return shallowCopy(v)
}

func toBool(c *call) any {
	word := ""
	if is[string](c.self) || isInteger(c.self) {
		word = strings.ToLower(str(c.self))
	}
	switch word {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	result := equal(c.self, 1)
	c.warnf("The bool filter coerced an invalid value of type '%s' to %s.", typeName(c.self), str(result))
	return result
}

// spelledBool reads the words that Ansible's options accept as booleans.
func spelledBool(v any) (result, ok bool) {
	if !is[string](v) {
		return equal(v, 1), equal(v, 1) || equal(v, 0)
	}
	i := slices.Index([]string{"y", "yes", "on", "1", "true", "t", "n", "no", "off", "0", "false", "f"}, lower(strings.TrimSpace(str(v))))
	return i < 6, i >= 0
}

func toInt(c *call) any {
	if isInteger(c.self) {
		return choose(is[*big.Int](c.self), c.self, arithmetic("+", 0, c.self))
	}
	if is[string](c.self) || is[[]byte](c.self) {
		if n, ok := parseInt(text(c.self), c.int("base", 10)); ok {
			return n
		}
	}
	if f, ok := looseFloat(c.self); ok && f-f == 0 {
		return truncate(f)
	}
	return c.argOr("default", 0)
}

func toFloat(c *call) any {
	f, ok := looseFloat(c.self)
	return choose[any](ok, f, c.argOr("default", 0.0))
}

// looseFloat is Python's float of a number or text.
func looseFloat(v any) (float64, bool) {
	switch {
	case isNumber(v):
		return asFloat(v), true
	case is[string](v), is[[]byte](v):
		return parseFloat(text(v))
	}
	return 0, false
}
