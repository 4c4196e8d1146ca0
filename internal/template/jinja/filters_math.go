package jinja

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

func mathFilters() table {
	return table{
		"abs":   onValue(absolute),
		"round": def("precision? method?", round),
		"pow":   def("y", func(c *call) any { return floatPower(asFloat(c.self), asFloat(c.arg("y"))) }),
		"root":  def("base?", func(c *call) any { return floatPower(asFloat(c.self), floatOp("/", 1, asFloat(c.argOr("base", 2)))) }),
		"log":   def("base?", logarithm),

		"filesizeformat": def("binary?", fileSize),
		"human_readable": def("isbits? unit?", humanReadable),
		"human_to_bytes": def("default_unit? isbits?", humanToBytes),
	}
}

func absolute(v any) any {
	if f, ok := v.(float64); ok {
		return math.Abs(f)
	}
	negated := unary("-", v)
	return choose(compare("<", v, negated), negated, unary("+", v))
}

func round(c *call) any {
	precision, method := min(max(c.int("precision", 0), -400), 400), c.string("method", "common")
	switch method {
	case "common":
		if c.argOr("precision", 0) == nil && is[float64](c.self) {
			return truncate(math.RoundToEven(asFloat(c.self)))
		}
		return roundHalfEven(c.self, precision)
	case "ceil", "floor":
		scale := math.Pow10(precision)
		return choose(method == "ceil", math.Ceil, math.Floor)(asFloat(c.self)*scale)/scale + 0
	}
	panic(failure{fmt.Errorf("method must be common, ceil or floor, not %s", repr(method))})
}

func roundHalfEven(v any, precision int) any {
	switch {
	case isInteger(v) && precision >= 0:
		return unary("+", v)
	case isInteger(v):
		unit := arithmetic("**", 10, -precision)
		quotient, twiceRest := arithmetic("//", v, unit), arithmetic("*", arithmetic("%", v, unit), 2)
		up := compareNumbers(twiceRest, unit)+int(asBig(quotient).Bit(0)) > 0
		return arithmetic("*", arithmetic("+", quotient, up), unit)
	case precision < 0:
		unit := math.Pow10(-precision)
		return math.RoundToEven(asFloat(v)/unit) * unit
	}
	f, _ := parseFloat(strconv.FormatFloat(asFloat(v), 'f', precision, 64))
	return f
}

func logarithm(c *call) any {
	x, base := asFloat(c.self), asFloat(c.argOr("base", math.E))
	if x <= 0 || base <= 0 {
		failf("a logarithm needs positive numbers")
	}
	if base == 10 {
		return preciseLog(x, true)
	}
	return floatOp("/", preciseLog(x, false), preciseLog(base, false))
}

func numericSubject(v any) float64 {
	f, ok := looseFloat(v)
	if !ok {
		failf("the value of type '%s' is not a number", typeName(defined(v)))
	}
	return f
}

func fileSize(c *call) any {
	n, binary := numericSubject(c.self), c.flag("binary", false)
	base := choose(binary, 1024.0, 1000.0)
	if n < base {
		return str(truncate(n)) + choose(n == 1, " Byte", " Bytes")
	}
	prefixes := choose(binary, "KMGTPEZY", "kMGTPEZY")
	for n /= base; n >= base && len(prefixes) > 1; n /= base {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %c%s", n, prefixes[0], choose(binary, "iB", "B"))
}

// sizeUnits are the first letters of the powers of 1024.
const sizeUnits = "BKMGTPEZY"

func humanReadable(c *call) any {
	n, unit, bits := asFloat(c.self), strings.ToUpper(c.string("unit", "")), c.flag("isbits", false)
	power := len(sizeUnits) - 1
	for power > 0 && choose(unit == "", n < math.Ldexp(1, 10*power), unit != sizeUnits[power:power+1]) {
		power--
	}
	suffix := choose(bits, "bits", "Bytes")
	if power > 0 {
		suffix = sizeUnits[power:power+1] + suffix[:1]
	}
	return fmt.Sprintf("%.2f %s", math.Ldexp(n, -10*power), suffix)
}

var humanSize = regexp.MustCompile(`^([0-9]*\.?[0-9]+)(?:\s*([A-Za-z]+))?\s*$`)

func humanToBytes(c *call) any {
	m := humanSize.FindStringSubmatch(str(c.self))
	if m == nil {
		failf("cannot read the value as a size")
	}
	n, _ := parseFloat(m[1])
	if unit := choose(m[2] != "", m[2], c.string("default_unit", "")); unit != "" {
		n = math.Ldexp(n, 10*unitPower(unit, c.flag("isbits", false)))
	}
	return truncate(math.RoundToEven(n))
}

func unitPower(unit string, bits bool) int {
	letter := strings.ToUpper(unit[:1])
	if power := strings.Index(sizeUnits, letter); power >= 0 {
		prefix := [...]string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"}[power]
		short := choose(power == 0, "", letter) + choose(bits, "b", "B")
		if len(unit) == 1 || unit == short || strings.ToLower(unit) == prefix+choose(bits, "bit", "byte") {
			return power
		}
	}
	failf("the size does not end in a unit of %s", choose(bits, "bits", "bytes"))
	return 0
}
